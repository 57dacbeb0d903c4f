//! What a host gate's namespaces give it, and what they keep from it.

use std::fs;
use std::net::TcpListener;
use std::process::Command;

use super::{CLOSED, Machine, lists, write};
use crate::gates::{COUNT_RUNS, assert_statuses, plan, planning, project, step};
use crate::support::{Run, Scratch, project_path};

/// Plans as whoever runs the tests, which may be root, and then as an ordinary user.
fn as_each_user(scratch: &Scratch, check: impl Fn(&mut Command)) {
    check(&mut planning(scratch));
    check(&mut Machine::Complete.planning(scratch));
}

#[test]
fn setup_has_the_network_and_argv_only_if_it_asks() {
    let gates = "gates:
  plain: {setup: [[./reach, setup]], argv: [./reach, plain], vars: [PORT]}
  asks: {argv: [./reach, asks], vars: [PORT], network: true}";
    let reach = format!("{CLOSED}\nclosed $1 bash -c 'exec 3<>/dev/tcp/127.0.0.1/$PORT'");
    let scratch = project(gates, &[("reach", &reach)]);
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    as_each_user(&scratch, |command| {
        let run = Run::of(command.env("PORT", server.local_addr().unwrap().port().to_string()));
        run.exits(0).says("OPEN setup").says("closed plain").says("OPEN asks");
        assert!(lists(&run, "plain", "enforced", "network") && !lists(&run, "asks", "enforced", "network"));
    });
}

#[test]
fn a_gate_has_a_temporary_folder_shared_memory_and_a_terminal_of_its_own() {
    let script = r#"mine=$(basename "$1")
for folder in /tmp /var/tmp /dev/shm; do test ! -e "$folder/$mine"; touch "$folder/$mine"; done
script --quiet --return --command 'tty; echo on its terminal >/dev/tty' /dev/null
ln src/change.txt ~/linked
getent hosts "$(uname -n)"
test "$(getent passwd "$(id -u)" | cut -d: -f6)" = "$HOME""#;
    let gates = "gates:
  first: {argv: [./use, $(NAME)], vars: [NAME]}
  second: {argv: [./use, $(NAME)], vars: [NAME], needs: [first]}";
    let scratch = project(gates, &[("use", script)]);
    let of_the_machine = tempfile::NamedTempFile::new_in("/tmp").unwrap();
    as_each_user(&scratch, |command| {
        Run::of(command.env("NAME", of_the_machine.path())).exits(0).says("| /dev/pts/0").says("| on its terminal");
    });
}

#[test]
fn the_machine_cannot_be_changed_even_without_landlock() {
    let script = format!(
        r#"{CLOSED}
closed write test -w "$TOOLS/bin/tool"
closed mode chmod 777 "$TOOLS/bin/tool"
closed remount mount -o remount,bind,rw "$TOOLS"
closed root touch /new
closed kernel-setting test -w /proc/sys/kernel/core_pattern
closed kernel-files test -w /sys/kernel
closed other-process test -e /proc/$OUTSIDER
closed supervisor-channel readlink /proc/1/fd/1
closed supervisor-root ls /proc/1/root/
closed disk test -n "$(find /dev -type b)"
tool"#
    );
    let scratch = project("gates: {pry: {argv: [./pry], vars: [TOOLS, OUTSIDER]}}", &[("pry", &script)]);
    let tools = scratch.outside("a name with spaces and a \\");
    write(&tools.join("bin/tool"), "#!/bin/sh\necho the tool works\n");
    std::os::unix::fs::symlink(&tools, scratch.outside("current")).unwrap();
    let path = format!("{}/bin/:{}", scratch.outside("current").display(), std::env::var("PATH").unwrap());
    as_each_user(&scratch, |command| {
        command.env("PATH", &path).env("TOOLS", &tools).env("OUTSIDER", std::process::id().to_string());
        Run::of(command.env("SENTINEL_LANDLOCK_ABI", "0")).exits(0).says("the tool works").never_says("OPEN");
    });
}

#[test]
fn each_build_that_waits_for_a_gate_starts_from_an_untouched_copy() {
    // There are more builds than copies that are made ahead, and the gate is slow enough for those to be made.
    let builds = ["a", "b", "c", "d"]
        .map(|name| format!("{name}: {{argv: [./build, {name}], outputs: [{name}], needs: [slow]}}"));
    let sections = format!("gates: {{slow: {{argv: [./spoil]}}}}\nbuilds: {{{}}}", builds.join(", "));
    let spoil = "echo spoilt >src/change.txt; sleep 1";
    let build = "grep -qx new src/change.txt; perl -e 'rename(\"src\", $ARGV[0]) or die' \"$1\"";
    for machine in Machine::ALL {
        let scratch = project(&sections, &[("build", build), ("spoil", spoil)]);
        let plan = Run::of(&mut machine.planning(&scratch)).exits(0).json();
        let statuses = Vec::from_iter(plan["builds"].as_array().unwrap().iter().map(|build| &build["status"]));
        assert_eq!(statuses, ["passed"; 4]);
    }
}

#[test]
fn files_outputs_reports_and_caches_work_on_every_machine() {
    let sections = "builds: {site: {argv: [./build], outputs: [public]}}
gates:
  changes: {argv: [./change], needs: [site], junit: [junit.xml]}
  counts: {argv: [./count, a], cache: [deps, ~/.cache/tool], needs: [changes]}";
    // Perl's `rename` is the bare system call, which an overlay refuses for a committed folder.
    let build = "perl -e 'rename(\"src\", \"public\") or die'";
    let change = "cat public/change.txt; rm -r src; mkdir src; test -z \"$(ls src)\"
echo '<testsuite><testcase/></testsuite>' >junit.xml";
    let count = format!("test -e src/change.txt; echo on $(stat --file-system --format=%T .)\n{COUNT_RUNS}");
    for machine in Machine::ALL {
        let scratch = project(sections, &[("build", build), ("change", change), ("count", &count)]);
        let run = Run::of(&mut machine.planning(&scratch));
        run.exits(0).says("changes | new").says("seen a a a\n");
        assert_eq!(step(&run, "changes")["tests"]["total"], 1);
        assert_eq!(lists(&run, "counts", "enforced", "network"), machine != Machine::WithoutNamespaces);
        assert_eq!(run.stderr.contains("on overlayfs"), machine == Machine::Complete, "{}", run.stderr);
        Run::of(&mut machine.planning(&scratch)).exits(0).says("seen a a a a a\n");
        assert_eq!(fs::read_dir(scratch.outside("temp")).unwrap().count(), 0, "{machine:?}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn python_has_multiprocessing_terminals_and_sockets_in_pytests_folders() {
    let tests = "import multiprocessing, pty, socket

def test_pool():
    with multiprocessing.Pool(2) as pool:
        assert pool.map(abs, [-1]) == [1]

def test_terminal():
    assert pty.spawn(['test', '-t', '0']) == 0

def test_a_unix_socket_in_a_folder_with_a_long_name(tmp_path):
    with socket.socket(socket.AF_UNIX) as server, socket.socket(socket.AF_UNIX) as client:
        server.bind(str(tmp_path / 'application-server.sock'))
        server.listen()
        client.connect(server.getsockname())
";
    let scratch = project("gates: {tests: {argv: [pytest]}}", &[]);
    scratch.write("test_machine.py", tests).commit("Add tests");
    as_each_user(&scratch, |command| {
        Run::of(command).exits(0).says("3 passed");
    });
}

#[test]
#[ignore = "needs a Java development kit"]
fn java_attaches_to_itself_and_knows_its_host_and_home() {
    let program = r#"class Main {
    public static void main(String[] arguments) throws Exception {
        com.sun.tools.attach.VirtualMachine.attach("" + ProcessHandle.current().pid()).detach();
        new java.net.ServerSocket(0, 1, java.net.InetAddress.getLocalHost()).close();
        System.out.println("at home: " + System.getProperty("user.home").equals(System.getenv("HOME")));
    }
}"#;
    let scratch = project("gates: {java: {argv: [java, -Djdk.attach.allowAttachSelf, Main.java]}}", &[]);
    scratch.write("Main.java", program).commit("Add a program");
    assert_statuses(plan(&scratch).says("at home: true"), &[("java", "passed")]);
}

/// `sudo` and `sysctl` are scripts of the test's own, and nothing else is on the `PATH` but Bash.
#[test]
fn the_host_action_lifts_apparmors_restriction_only_on_a_hosted_runner() {
    let scratch = Scratch::new();
    write(&scratch.outside("bin/sysctl"), "#!/bin/sh\ntest -n \"$RESTRICTED\" && echo \"$RESTRICTED\"\n");
    write(&scratch.outside("bin/sudo"), "#!/bin/sh\necho \"sudo $*\"; exit \"$SUDO_EXIT\"\n");
    std::os::unix::fs::symlink("/bin/bash", scratch.outside("bin/bash")).unwrap();
    let printed = |runner: &str, restricted: &str, sudo_exit: &str| {
        let mut script = scratch.command(project_path("host/allow-namespaces"));
        script.envs([("RUNNER_ENVIRONMENT", runner), ("RESTRICTED", restricted), ("SUDO_EXIT", sudo_exit)]);
        Run::of(script.env("PATH", scratch.outside("bin"))).exits(0).stdout.clone()
    };
    assert_eq!(
        printed("github-hosted", "1", "0"),
        "sudo -n sysctl -q -w kernel.apparmor_restrict_unprivileged_userns=0\n"
    );
    assert!(printed("github-hosted", "1", "1").contains("::warning"));
    for (runner, restricted) in [("self-hosted", "1"), ("", "1"), ("github-hosted", "0"), ("github-hosted", "")] {
        assert_eq!(printed(runner, restricted, "0"), "", "{runner} {restricted}");
    }
}
