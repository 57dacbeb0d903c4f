//! Gates on the host that try each forbidden thing, on files and sockets that the test makes.
#![allow(clippy::unwrap_used, clippy::expect_used)]

mod engine;
mod machines;
mod namespaces;

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::Path;

use serde_json::Value;

pub(crate) use machines::Machine;

use crate::gates::{assert_statuses, log, plan, planning, project, signal, start_until, step};
use crate::support::{BINARY, Run};

/// Defines `closed NAME COMMAND…`, which prints whether the command got through.
pub(crate) const CLOSED: &str =
    r#"closed() { name=$1; shift; if "$@" >/dev/null 2>&1; then echo "OPEN $name"; else echo "closed $name"; fi; }"#;

/// Defines `connect PATH`, which connects to a Unix socket.
const CONNECT: &str = r#"connect() { perl -MSocket -e 'socket(S, PF_UNIX, SOCK_STREAM, 0); connect(S, sockaddr_un($ARGV[0])) or die' "$1"; }"#;

pub(crate) const RUNNER_VARIABLES: [(&str, &str); 6] = [
    ("INPUT_GITHUB-TOKEN", "runner-only-1"),
    ("ACTIONS_RUNTIME_TOKEN", "runner-only-2"),
    ("GITHUB_ENV", "runner-only-3"),
    ("GITHUB_TOKEN", "runner-only-4"),
    ("RUNNER_NAME", "runner-only-5"),
    ("DEPLOY_TOKEN", "runner-only-6"),
];

pub(crate) fn lists(run: &Run, name: &str, list: &str, protection: &str) -> bool {
    step(run, name)["isolation"][list].as_array().unwrap().contains(&Value::from(protection))
}

fn write(path: &Path, content: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn a_gate_gets_a_proxys_login_only_if_it_names_the_variable() {
    let gates = "gates:
  unnamed: {setup: [[env]], argv: ['true']}
  named: {setup: [[env]], argv: ['true'], vars: [HTTPS_PROXY, http_proxy]}";
    let scratch = project(gates, &[]);
    let job =
        [("HTTPS_PROXY", "http://user:first-p@ssword@127.0.0.1:9"), ("http_proxy", "user:second/word@127.0.0.1:9")];
    let run = Run::of(planning(&scratch).envs(job));
    run.exits(0).never_says("ssword").never_says("second/word");
    let (unnamed, named) = (log(&scratch, &run, "unnamed"), log(&scratch, &run, "named"));
    for expected in
        ["\nHTTPS_PROXY=http://127.0.0.1:9\n", "\nhttp_proxy=127.0.0.1:9\n", "`vars: [HTTPS_PROXY, http_proxy]`"]
    {
        assert!(unnamed.contains(expected), "{unnamed}");
    }
    assert!(named.contains("\nHTTPS_PROXY=http://user:***@") && named.contains("\nhttp_proxy=user:***@"), "{named}");
    assert!(!named.contains("without its login"), "{named}");
}

#[test]
fn a_gate_gets_a_clean_environment() {
    let gates = "gates:
  offline: {argv: [env], vars: [REGION, UNSET]}
  online: {argv: [env], network: true}";
    let scratch = project(gates, &[]);
    let job = [("REGION", "north"), ("HTTPS_PROXY", "http://user:proxy-password@127.0.0.1:9"), ("GOROOT", "/opt/go")];
    let run = Run::of(planning(&scratch).envs(RUNNER_VARIABLES).envs(job));
    run.exits(0).never_says("runner-only").never_says("proxy-password");
    let (offline, online) = (log(&scratch, &run, "offline"), log(&scratch, &run, "online"));
    assert!(offline.contains("\nREGION=north\n") && offline.contains("\nGOROOT=/opt/go\n"), "{offline}");
    assert!(!offline.contains("PROXY") && !offline.contains("UNSET="), "{offline}");
    assert!(online.contains("\nHTTPS_PROXY=http://127.0.0.1:9\n") && !online.contains("REGION"), "{online}");
    let home = |log: &str| log.lines().find(|line| line.starts_with("HOME=")).map(String::from);
    assert_ne!(home(&offline).unwrap(), format!("HOME={}", std::env::var("HOME").unwrap_or_default()));
}

#[test]
fn a_gate_cannot_name_the_runners_own_secrets() {
    for (key, name) in [("vars", "ACTIONS_RUNTIME_TOKEN"), ("vars", "GITHUB_ENV"), ("setup_secrets", "GITHUB_TOKEN")] {
        let scratch = project(&format!("gates: {{greedy: {{argv: [env], {key}: [{name}]}}}}"), &[]);
        let run = Run::of(planning(&scratch).envs(RUNNER_VARIABLES));
        assert_eq!(run.exits(2).says(name).never_says("runner-only").json()["reason"], "config_invalid");
    }
}

#[test]
fn files_outside_a_gates_own_folders_are_closed_at_every_landlock_version() {
    let script = format!(
        r#"{CLOSED}
own() {{ tr '\0' '\n' <"/proc/$1/environ"; }}
append() {{ test -e "$1" && echo x >>"$1"; }}
closed our-environment own "$(cut -d' ' -f4 /proc/$PPID/stat)"
closed supervisor-environment own $PPID
closed supervisor-channel append /proc/$PPID/fd/1
closed ssh-key cat "$BESIDE/home/.ssh/id_test"
closed cargo-token cat "$BESIDE/home/.cargo/credentials.toml"
lists() {{ ls -A "$1" | grep -x "$2"; }}
closed home-listing lists "$BESIDE/home" .ssh
closed repository cat "$BESIDE/repository/.git/HEAD"
closed handover-read ls "$BESIDE/handover"
closed handover-write append "$BESIDE/handover/plan.json"
closed command-file append "$BESIDE/command-file"
closed toolchain-write append "$BESIDE/home/.cargo/bin/tool"
closed hard-link ln "$BESIDE/home/.ssh/id_test" stolen
closed scratch lists ../.. 's......'
tool; linked; grep -q 'NoNewPrivs:.1' /proc/self/status; touch here ~/there "$TMPDIR/too"; echo done >/dev/stdout"#
    );
    let scratch = project("gates: {pry: {argv: [./pry], vars: [BESIDE]}}", &[("pry", &script)]);
    let home = scratch.outside("home");
    for secret in [".ssh/id_test", ".cargo/credentials.toml", "../command-file"] {
        write(&home.join(secret), "private");
    }
    write(&home.join(".cargo/bin/tool"), "#!/bin/sh\ncat \"$(dirname \"$0\")/../share/data\"\n");
    write(&home.join(".cargo/share/data"), "the toolchain works\n");
    write(&home.join("packages/linked/bin/linked"), "#!/bin/sh\ncat \"$BESIDE/home/packages/linked/data\"\n");
    write(&home.join("packages/linked/data"), "a linked program works\n");
    std::os::unix::fs::symlink(home.join("packages/linked/bin/linked"), home.join(".cargo/bin/linked")).unwrap();
    [home.join("bin"), scratch.path().join("bin")].iter().for_each(|folder| fs::create_dir(folder).unwrap());
    // The last two would open the home and the repository, if lying beside a `bin` were enough.
    let path = format!(
        "{0}/.cargo/bin:/usr/local/bin:/usr/bin:/bin:{0}/bin:{1}/bin",
        home.display(),
        scratch.path().display()
    );
    let in_namespaces = ["0", "99"].map(|version| (Machine::Complete, version));
    let with_landlock_alone = ["1", "3", "6", "99"].map(|version| (Machine::WithoutNamespaces, version));
    for (machine, version) in in_namespaces.into_iter().chain(with_landlock_alone) {
        let mut command = machine.planning(&scratch);
        command
            .env("HOME", &home)
            .env("PATH", &path)
            .env("BESIDE", scratch.outside(""))
            .env("SENTINEL_LANDLOCK_ABI", version);
        let run = Run::of(&mut command);
        run.exits(0).says("the toolchain works").says("a linked program works");
        // On a kernel without Landlock, the plan must say so.
        if !lists(&run, "pry", "not_enforced", "files") {
            run.says("closed scratch").never_says("OPEN");
        }
    }
}

#[test]
fn the_plan_records_exactly_what_was_enforced() {
    let script = format!(
        r#"{CLOSED}
{CONNECT}
closed files cat "$BESIDE/file"
closed truncation perl -e 'truncate($ARGV[0], 1) or die' "$BESIDE/file"
closed file_attributes chmod 700 "$BESIDE/file"
closed signals kill -0 "$OUTSIDER"
closed unix_sockets connect "$BESIDE/socket"
closed network bash -c 'exec 3<>/dev/tcp/127.0.0.1/$PORT'"#
    );
    let scratch = project("gates: {pry: {argv: [./pry], vars: [BESIDE, OUTSIDER, PORT]}}", &[("pry", &script)]);
    write(&scratch.outside("file"), "private");
    let _socket = UnixListener::bind(scratch.outside("socket")).unwrap();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let with_landlock_alone = ["0", "1", "3", "6", "9"].map(|version| (Machine::WithoutNamespaces, version));
    for (machine, version) in with_landlock_alone.into_iter().chain([(Machine::Complete, "0")]) {
        let mut command = machine.planning(&scratch);
        command.env("BESIDE", scratch.outside("")).env("SENTINEL_LANDLOCK_ABI", version);
        let run = Run::of(command.env("OUTSIDER", std::process::id().to_string()).env("PORT", port.to_string()));
        for protection in ["files", "truncation", "file_attributes", "signals", "unix_sockets", "network"] {
            let enforced = lists(run.exits(0), "pry", "enforced", protection);
            assert_ne!(enforced, lists(&run, "pry", "not_enforced", protection));
            // Namespaces hide this socket, but cannot promise that of every one.
            assert!(machine != Machine::Complete || enforced == (protection != "unix_sockets"), "{protection}");
            let is_closed = enforced || machine == Machine::Complete;
            run.says(&format!("{} {protection}", if is_closed { "closed" } else { "OPEN" }));
        }
        assert_eq!(run.stdout.contains("gate_not_isolated"), lists(&run, "pry", "not_enforced", "files"));
        assert!((machine, version) != (Machine::WithoutNamespaces, "0") || run.json()["verdict"] == "REVIEW");
    }
}

#[test]
fn a_file_that_was_open_when_we_started_does_not_reach_a_gate() {
    let scripts = [("start", "exec \"$@\" 7>>../inherited"), ("pry", "echo reached >&7")];
    let scratch = project("gates: {pry: {argv: [./pry]}}", &scripts);
    let run = Run::of(scratch.command(scratch.path().join("start")).args([BINARY, "plan", "--base", "main", "--json"]));
    assert_statuses(&run, &[("pry", "failed")]);
    assert_eq!(fs::read_to_string(scratch.outside("inherited")).unwrap(), "");
}

#[test]
fn no_gate_sees_what_another_wrote() {
    let vandal = "echo changed >src/change.txt; rm look; chmod -x vandal; mkdir -p new/locked; chmod 0 new/locked
touch ~/left \"$TMPDIR/left\"";
    let look = "grep -qx new src/change.txt; test -x vandal; test ! -e new; test -z \"$(ls -A ~)\"
test ! -e \"$TMPDIR/left\"";
    let gates = "gates: {vandal: {argv: [./vandal]}, look: {argv: [./look], needs: [vandal]}}";
    let run = plan(&project(gates, &[("vandal", vandal), ("look", look)]));
    assert_statuses(&run, &[("vandal", "passed"), ("look", "passed")]);
}

#[test]
fn a_gate_cannot_look_into_one_that_is_running() {
    let scratch = project("gates: {stay: {argv: [./stay]}}", &[("stay", "touch mine; echo started; sleep 300")]);
    fs::create_dir(scratch.outside("temp")).unwrap();
    let running = start_until(planning(&scratch).env("TMPDIR", scratch.outside("temp")), "started");
    // The search complains of the overlay's own folder, which its owner cannot list.
    let found = Run::of(scratch.command("find").arg(scratch.outside("temp")).args(["-name", "mine"])).stdout;
    let other = project("gates: {pry: {argv: [cat, $(THEIRS)], vars: [THEIRS]}}", &[]);
    let runs = Machine::ALL.map(|machine| Run::of(machine.planning(&other).env("THEIRS", found.trim())));
    assert!(Path::new(found.trim()).is_file());
    signal(&running, rustix::process::Signal::INT);
    running.wait_with_output().unwrap();
    for run in runs {
        assert_eq!(step(&run, "pry")["status"] == "failed", lists(&run, "pry", "enforced", "files"));
    }
}

#[test]
fn the_rust_toolchain_and_a_server_on_loopback_work() {
    let scratch = project("gates: {cargo: {argv: [cargo, run, --offline, --quiet]}}", &[]);
    let main = r#"fn main() {
    let server = std::net::TcpListener::bind("localhost:0").unwrap();
    std::net::TcpStream::connect(server.local_addr().unwrap()).unwrap();
    println!("served on loopback");
}"#;
    let manifest = "[package]\nname = \"sample\"\nedition = \"2021\"\n";
    scratch.write("Cargo.toml", manifest).write("src/main.rs", main).commit("Add a crate");
    plan(&scratch).exits(0).says("served on loopback");
}

#[test]
#[ignore = "needs Python and Node.js"]
fn python_and_node_work() {
    let gates = "gates:
  python: {setup: [[python3, -m, venv, --without-pip, .venv]], argv: [.venv/bin/python, -c, 'import ssl, tempfile; tempfile.mkstemp()']}
  node: {setup: [[npm, init, --yes]], argv: [node, -e, 'require(\"./package.json\")']}";
    plan(&project(gates, &[])).exits(0);
}
