//! A host gate and the container engine. The engine here is always a socket that the test has made.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::Path;

use serde_json::json;

use super::{CLOSED, CONNECT, Machine, lists, write};
use crate::gates::project;
use crate::support::{Run, Scratch, sha256_hex};

const FINDING: &str = "These steps could reach the container engine";

fn prying() -> Scratch {
    let script = format!("{CLOSED}\n{CONNECT}\nclosed engine connect \"$SOCKET\"");
    let gates = "gates: {pry: {setup: [[./pry]], argv: [./pry], vars: [SOCKET], network: true}}";
    project(gates, &[("pry", &script)])
}

fn stand_in(path: &Path) -> UnixListener {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    UnixListener::bind(path).unwrap()
}

#[test]
fn namespaces_close_the_engines_socket_at_every_landlock_version() {
    let scratch = prying();
    let _engine = stand_in(&scratch.outside("run/docker.sock"));
    for version in ["0", "4", "99"] {
        let variables = [("SOCKET", "/var/run/docker.sock"), ("SENTINEL_LANDLOCK_ABI", version)];
        let run = Run::of(Machine::Complete.planning(&scratch).envs(variables));
        run.exits(0).says("closed engine").never_says("OPEN").never_says("gate_not_isolated");
        assert!(lists(&run, "pry", "enforced", "docker_socket"));
    }
}

#[test]
fn a_socket_in_a_toolchains_folder_is_closed_too() {
    let scratch = prying();
    let socket = scratch.outside("a tool/var/run/engine.sock");
    let _engine = stand_in(&socket);
    fs::create_dir(scratch.outside("a tool/bin")).unwrap();
    let mut command = Machine::Complete.planning(&scratch);
    command.env("PATH", format!("{}:{}", scratch.outside("a tool/bin").display(), std::env::var("PATH").unwrap()));
    let run = Run::of(command.env("SOCKET", &socket).env("SENTINEL_LANDLOCK_ABI", "0"));
    run.exits(0).says("closed engine").never_says("OPEN");
}

#[test]
fn without_namespaces_a_socket_within_reach_raises_review() {
    let scratch = prying();
    let plan = || {
        let variables = [("SOCKET", "/var/run/docker.sock"), ("SENTINEL_LANDLOCK_ABI", "4")];
        Run::of(Machine::WithoutNamespaces.planning(&scratch).envs(variables))
    };
    plan().exits(0).says("run without namespaces").says("closed engine").never_says(FINDING);

    let socket = scratch.outside("run/docker.sock");
    let _engine = stand_in(&socket);
    let reached = plan();
    assert_eq!(reached.exits(0).says("OPEN engine").says(FINDING).json()["verdict"], "REVIEW");

    fs::set_permissions(&socket, fs::Permissions::from_mode(0o000)).unwrap();
    plan().exits(0).says("closed engine").never_says(FINDING);
}

/// Serves an engine on loopback that has every image and starts no container. Returns its address.
fn engine_on_a_port() -> String {
    let engine = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("tcp://{}", engine.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in engine.incoming().flatten() {
            let mut request = BufReader::new(&client);
            let head = Vec::from_iter((&mut request).lines().map_while(Result::ok).take_while(|line| !line.is_empty()));
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            let _ = request.read_exact(&mut vec![0; length.unwrap_or(0)]);
            let (status, body) = match head.first() {
                Some(line) if line.contains("/json") && !line.contains("/images/") => ("200 OK", "[]"),
                Some(line) if line.starts_with("GET") => ("200 OK", r#"{"ApiVersion": "1.41", "Id": "sha256:1"}"#),
                _ => ("404 Not Found", r#"{"message": "this engine runs nothing"}"#),
            };
            let _ = write!(client, "HTTP/1.1 {status}\r\nConnection: close\r\n\r\n{body}");
        }
    });
    address
}

#[test]
fn an_engine_on_a_port_raises_review_for_the_gates_that_have_the_network() {
    let gates = "gates:
  offline: {argv: ['true']}
  prepared: {setup: [['true']], argv: ['true']}
  boxed: {image: any, argv: ['true']}
  boxed-online: {image: any, argv: ['true'], network: true}";
    let scratch = project(gates, &[]);
    let address = engine_on_a_port();
    let context = json!({"Name": "remote", "Endpoints": {"docker": {"Host": address}}});
    write(&scratch.outside(&format!("docker/contexts/meta/{}/meta.json", sha256_hex("remote"))), &context.to_string());
    for chosen_by in [("DOCKER_HOST", address.as_str()), ("DOCKER_CONTEXT", "remote")] {
        let mut command = Machine::Complete.planning(&scratch);
        command.env("DOCKER_CONFIG", scratch.outside("docker")).env("DOCKER_TLS_VERIFY", "1").envs([chosen_by]);
        Run::of(&mut command).says(FINDING).says("the whole runner: prepared, boxed-online.");
    }
}
