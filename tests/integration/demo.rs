//! The demo, run as someone would who has only the binary and git.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::deploy::each;
use crate::support::{BINARY, Run};

/// A machine whose only programs are git and the installed binary.
struct Machine(TempDir);

impl Machine {
    fn new() -> Self {
        // Beside the binary, to be linked to it: a fresh copy could still be open for writing in another test's child.
        let machine = Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        let path = std::env::var_os("PATH").unwrap();
        let git = std::env::split_paths(&path).map(|folder| folder.join("git")).find(|git| git.exists()).unwrap();
        fs::create_dir(machine.path("bin")).unwrap();
        std::os::unix::fs::symlink(git, machine.path("bin/git")).unwrap();
        fs::hard_link(BINARY, machine.path("bin/release-sentinel")).unwrap();
        machine
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.0.path()).env_clear().stdin(Stdio::null());
        command.env("PATH", self.path("bin")).env("TMPDIR", self.0.path()).env("USER", "dana");
        command
    }

    fn run(&self, arguments: &[&str]) -> Run {
        Run::of(self.command("release-sentinel").args(arguments))
    }

    /// The one receipt of a ledger that verifies.
    fn receipt(&self, repository: impl AsRef<Path>) -> Value {
        let ledger = |arguments: &[&str]| {
            Run::of(self.command("release-sentinel").current_dir(repository.as_ref()).arg("ledger").args(arguments))
        };
        ledger(&["verify"]).exits(0);
        ledger(&["log", "--json"]).exits(0).json()
    }
}

#[test]
fn it_releases_the_sample_in_six_dimensions_with_a_ledger_that_verifies() {
    let machine = Machine::new();
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut command = machine.command("release-sentinel");
    command.args(["demo", "--approve", "--json", "--dir", "it's $(ODD): here"]);
    let printed = Run::of(command.env("HTTP_PROXY", format!("http://{}", proxy.local_addr().unwrap()))).exits(0).json();
    assert_eq!(printed["outcome"], "released");
    assert_eq!(each(&printed["verification"]["dimensions"], "status"), ["passed"; 6].join(" "));

    let folder = Path::new(printed["dir"].as_str().unwrap());
    assert_eq!(printed["digest"], evals::sha256(fs::read(folder.join("handover/plan.json")).unwrap()));
    let receipt = machine.receipt(folder.join("repository"));
    assert_eq!((&receipt["digest"], &receipt["approver"]), (&printed["digest"], &"dana".into()));
    assert_eq!(each(&receipt["plan"]["gates"], "status"), "passed passed");
    let live = |name| fs::read_to_string(folder.join("www/site/current").join(name)).unwrap();
    assert_eq!(receipt["commit"], live("version").trim());
    assert!(live("menu.html").contains("<title>Menu</title>"));
    assert_eq!(each(&receipt["audit"], "tool").matches("inspect_release_scope").count(), 1);

    // Its gates are real ones: they block the same project once a page is gone.
    let in_repository = |program, arguments: &[&str]| {
        Run::of(machine.command(program).current_dir(folder.join("repository")).args(arguments))
    };
    in_repository("git", &["rm", "pages/menu.html"]).exits(0);
    in_repository("git", &["-c", "user.name=Dana", "-c", "user.email=dana@example.com", "commit", "-m", "Oops"])
        .exits(0);
    in_repository("release-sentinel", &["plan", "--base", "main"]).exits(1).says("links to menu.html");
}

#[test]
fn without_a_terminal_or_the_flag_it_deploys_nothing() {
    let machine = Machine::new();
    let run = machine.run(&["demo"]);
    run.exits(1).says("no terminal").says("--approve").says("ledger verify");
    let repository = run.stdout.lines().find_map(|line| line.strip_prefix("  cd ")).unwrap().trim_matches('\'');
    assert_eq!(machine.receipt(repository)["outcome"], "refused");
    assert!(!Path::new(repository).join("../www/site").exists());
}

#[test]
fn it_cannot_be_pointed_at_anyone_s_own_files() {
    let machine = Machine::new();
    fs::create_dir_all(machine.path("mine/repository")).unwrap();
    machine.run(&["demo", "--approve", "--dir", "mine"]).exits(2).says("is not empty");
    assert_eq!(fs::read_dir(machine.path("mine/repository")).unwrap().count(), 0);
}

#[test]
#[ignore = "needs script, from util-linux"]
fn at_a_terminal_the_answer_decides() {
    let machine = Machine::new();
    for (answer, outcome) in [("no", "rejected"), ("y", "released")] {
        let mut script = machine.command("/usr/bin/script");
        script.args([
            "--quiet",
            "--return",
            "--command",
            &format!("release-sentinel demo --dir {answer}"),
            "/dev/null",
        ]);
        let mut child = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut keyboard = child.stdin.take().unwrap();
        writeln!(keyboard, "{answer}").unwrap();
        let output = child.wait_with_output().unwrap();
        let shown = String::from_utf8_lossy(&output.stdout);
        assert!(shown.contains("to sandbox? [y/N]") && output.status.success() == (answer == "y"), "{shown}");
        assert_eq!(machine.receipt(machine.path(answer).join("repository"))["outcome"], outcome);
        assert_eq!(machine.path(answer).join("www/site").exists(), answer == "y");
    }
}
