//! A host gate and the container engine. The engine here is always a socket that the test has made.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::Path;

use super::{CLOSED, CONNECT, Machine, lists};
use crate::gates::project;
use crate::support::{Run, Scratch};

const FINDING: &str = "These could reach the container engine";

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
fn an_engines_socket_beside_a_toolchain_is_closed_too() {
    let scratch = prying();
    let socket = scratch.outside("engine/docker.sock");
    let _engine = stand_in(&socket);
    fs::create_dir(scratch.outside("engine/bin")).unwrap();
    let mut command = Machine::Complete.planning(&scratch);
    command.env("PATH", format!("{}:{}", scratch.outside("engine/bin").display(), std::env::var("PATH").unwrap()));
    command.env("DOCKER_HOST", format!("unix://{}", socket.display())).env("SOCKET", &socket);
    Run::of(command.env("SENTINEL_LANDLOCK_ABI", "0")).exits(0).says("closed engine").never_says("OPEN");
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

#[test]
fn an_engine_on_an_open_port_raises_review_for_the_gates_that_have_the_network() {
    let gates = "gates: {offline: {argv: ['true']}, prepared: {setup: [['true']], argv: ['true']}}";
    let scratch = project(gates, &[]);
    let engine = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = format!("tcp://{}", engine.local_addr().unwrap());
    let run = Run::of(Machine::Complete.planning(&scratch).env("DOCKER_HOST", host).env_remove("DOCKER_TLS_VERIFY"));
    assert_eq!(run.exits(0).says(FINDING).says("the whole runner: prepared.").json()["verdict"], "REVIEW");
}
