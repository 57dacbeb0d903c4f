//! Gates on the host: results, order, deadlines, output, reports and caches.
#![allow(clippy::unwrap_used, clippy::expect_used)]

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{MINIMAL_CONFIG, Run, Scratch, sha256_hex};

/// A repository with these sections and shell scripts on `main`, and one more file on its branch.
pub(crate) fn project(sections: &str, scripts: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::on_branch(&format!("{MINIMAL_CONFIG}{sections}"), |scratch| {
        for (name, script) in scripts {
            scratch.write_executable(name, format!("#!/bin/sh\nset -eu\n{script}\n"));
        }
    });
    scratch.write("src/change.txt", "new\n").commit("Change");
    scratch
}

/// `plan`, with its handover kept beside the repository.
pub(crate) fn planning(scratch: &Scratch) -> Command {
    let handover = scratch.outside("handover");
    let _ = fs::remove_dir_all(&handover);
    scratch.sentinel(&["plan", "--base", "main", "--json", "--handover", handover.to_str().unwrap()])
}

pub(crate) fn plan(scratch: &Scratch) -> Run {
    Run::of(&mut planning(scratch))
}

/// The result of the gate or build of this name.
#[track_caller]
pub(crate) fn step(run: &Run, name: &str) -> Value {
    let plan = run.json();
    let mut steps = ["gates", "builds"].into_iter().flat_map(|kind| plan[kind].as_array().into_iter().flatten());
    steps.find(|step| step["name"] == name).unwrap_or_else(|| panic!("no step {name}:\n{}", run.output())).clone()
}

#[track_caller]
pub(crate) fn assert_statuses(run: &Run, expected: &[(&str, &str)]) {
    for (name, status) in expected {
        assert_eq!(step(run, name)["status"], *status, "{name}:\n{}", run.stderr);
    }
}

pub(crate) fn log(scratch: &Scratch, run: &Run, name: &str) -> String {
    let log = &step(run, name)["log"];
    let text = fs::read_to_string(scratch.outside("handover").join(log["file"].as_str().unwrap())).unwrap();
    assert_eq!(log["sha256"], sha256_hex(&text));
    text
}

#[track_caller]
pub(crate) fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !holds() {
        assert!(Instant::now() < deadline, "still waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Starts `plan`, and returns as soon as a step has printed `line`: proof that output is live.
pub(crate) fn start_until(command: &mut Command, line: &str) -> Child {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut seen = String::new();
    let found =
        lines.by_ref().inspect(|printed| seen += printed).any(|printed| printed.ends_with(&format!("| {line}")));
    assert!(found, "{line:?} is not in: {seen}");
    std::thread::spawn(move || lines.count());
    child
}

pub(crate) fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

/// A number of seconds that no other test sleeps for, by which this test's processes can be found.
pub(crate) struct Sleepers(pub(crate) String);

impl Sleepers {
    pub(crate) fn new() -> Self {
        static COUNT: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
        Self(format!("300.{}{:03}", std::process::id(), COUNT.fetch_add(1, std::sync::atomic::Ordering::Relaxed)))
    }

    /// A child, a daemon in a session of its own, and one that ignores SIGTERM.
    pub(crate) fn script(&self) -> String {
        let seconds = &self.0;
        format!("sleep {seconds} &\n(setsid sleep {seconds} &)\n(trap '' TERM; sleep {seconds} &)\necho started")
    }

    pub(crate) fn alive(&self) -> usize {
        let command_lines =
            fs::read_dir("/proc").unwrap().flatten().flat_map(|entry| fs::read(entry.path().join("cmdline")));
        command_lines.filter(|line| *line == format!("sleep\0{}\0", self.0).as_bytes()).count()
    }
}

#[test]
fn each_way_of_ending_has_its_own_result() {
    let gates = "gates:
  passes: {argv: ['true']}
  fails: {argv: [./exit, 3]}
  skips: {argv: [./exit, 5], skip_exit_codes: [5]}
  hangs: {argv: [sleep, 600], timeout_seconds: 1}
  floods: {argv: [yes], timeout_seconds: 1}
  missing: {argv: [no-such-program]}
  no-interpreter: {argv: [./plain]}
  no-folder: {argv: ['true'], workdir: absent}
  bad-setup: {setup: [[./exit, 5]], argv: ['true'], skip_exit_codes: [5]}
  crashes: {argv: [./crash]}";
    let scratch = project(gates, &[("exit", "echo \"leaving with $1\"; exit $1"), ("crash", "kill -ABRT $$")]);
    scratch.write_executable("plain", "echo a shell read this\n").commit("Add a script without #!");
    let run = plan(&scratch);
    run.exits(1).never_says("a shell read this").says("`no-such-program` was not found");
    assert_statuses(&run, &[("passes", "passed"), ("fails", "failed"), ("skips", "skipped"), ("hangs", "timed_out")]);
    assert_statuses(&run, &["missing", "no-interpreter", "no-folder"].map(|name| (name, "could_not_start")));
    assert_statuses(&run, &[("bad-setup", "failed"), ("crashes", "failed"), ("floods", "timed_out")]);
    assert_eq!([&run.json()["outcome"], &run.json()["reason"]], ["blocked", "gate_failed"]);
    assert_eq!(step(&run, "fails")["exit_code"], 3);
    assert!(step(&run, "fails")["tail"].as_str().unwrap().ends_with("leaving with 3"));
}

#[test]
fn a_skipped_gate_raises_review_and_blocks_nothing() {
    let gates = "gates:
  empty: {argv: ['false'], skip_exit_codes: [1]}
  elsewhere: {check: CI / test}
  after: {argv: ['true'], needs: [empty]}";
    let run = plan(&project(gates, &[]));
    assert_statuses(run.exits(0), &[("empty", "skipped"), ("elsewhere", "skipped"), ("after", "passed")]);
    assert_eq!(run.json()["verdict"], "REVIEW");
    assert_eq!(run.json()["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == "gate_skipped").count(), 2);
}

#[test]
fn the_plan_says_why_each_gate_ran_or_did_not() {
    let sections = "components: {app: {paths: ['src/**']}, site: {paths: ['site/**']}}
gates:
  always: {argv: ['true']}
  app: {argv: ['false'], components: [app], needs: [shared]}
  shared: {argv: ['true'], components: [site]}
  site: {argv: ['true'], components: [site]}
  late: {argv: ['true'], needs: [app]}
builds:
  package: {argv: [touch, out], outputs: [out]}";
    let run = plan(&project(sections, &[]));
    for (name, status, why) in [
        ("always", "passed", "it runs for every release"),
        ("app", "failed", "the release includes app"),
        ("shared", "passed", "gates.app needs it"),
        ("site", "not_run", "it is for site, which this release does not include"),
        ("late", "not_run", "it needs gates.app, which did not pass"),
        ("package", "not_run", "it runs for every release"),
    ] {
        assert_eq!([&step(&run, name)["status"], &step(&run, name)["why"]], [status, why]);
    }
}

#[test]
fn gates_run_side_by_side_and_after_what_they_need() {
    let gates = "gates:
  last: {argv: [echo, last], needs: [left, right]}
  left: {argv: [./meet, left], network: true, vars: [PORT]}
  right: {argv: [./meet, right], network: true, vars: [PORT]}";
    let scratch = project(gates, &[]);
    let meet = "#!/bin/bash\nexec 3<>/dev/tcp/127.0.0.1/$PORT\ncat <&3\necho \"$1 is over\"\n";
    scratch.write_executable("meet", meet).commit("Meet");
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    // Neither is let go until both are there.
    std::thread::spawn(move || listener.incoming().take(2).collect::<Vec<_>>().clear());
    let run = Run::of(planning(&scratch).env("PORT", port));
    let at = |text| run.exits(0).stderr.find(text).unwrap();
    assert!(at("left is over").max(at("right is over")) < at("last | last"), "{}", run.stderr);
}

#[test]
fn a_gate_gets_the_commit_its_values_and_closed_input() {
    let gates = "gates:
  look:
    workdir: src
    env: {GREETING: 'hello $(SENTINEL_ENVIRONMENT)'}
    argv: [../look, 'at $(SENTINEL_COMMIT)', '$HOME; *']";
    let scratch = project(gates, &[("look", "cat; cat change.txt; echo \"$1|$2|$GREETING|$SENTINEL_COMMIT\"; ls")]);
    scratch.write("src/change.txt", "not committed").write("src/untracked", "");
    let commit = scratch.git(&["rev-parse", "HEAD"]);
    let mut child =
        planning(&scratch).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let _open_input = child.stdin.take();
    assert!(child.wait().unwrap().success());
    let log = fs::read_to_string(scratch.outside("handover/logs/look.log")).unwrap();
    assert!(log.ends_with(&format!("\nnew\nat {commit}|$HOME; *|hello sandbox|{commit}\nchange.txt\n")), "{log}");
}

#[test]
fn nothing_outlives_a_gate_or_its_deadline() {
    let sleepers = Sleepers::new();
    let gates = "gates: {ends: {argv: [./ends]}, hangs: {argv: [./hangs], timeout_seconds: 2}}";
    let run =
        plan(&project(gates, &[("ends", &sleepers.script()), ("hangs", &format!("{}\nwait", sleepers.script()))]));
    assert_statuses(&run, &[("ends", "passed"), ("hangs", "timed_out")]);
    assert_eq!(run.json()["reason"], "gate_timed_out");
    wait_until("the gates' processes are gone", || sleepers.alive() == 0);
}

#[test]
fn a_cancel_a_kill_or_a_freeze_of_ours_still_ends_the_whole_tree() {
    for (sent, timeout) in [(Signal::INT, 600), (Signal::KILL, 600), (Signal::STOP, 5)] {
        let sleepers = Sleepers::new();
        let gates = format!("gates: {{hangs: {{argv: [./hangs], timeout_seconds: {timeout}}}}}");
        let scratch = project(&gates, &[("hangs", &format!("{}\nwait", sleepers.script()))]);
        let child = start_until(planning(&scratch).env("TMPDIR", scratch.outside("")), "started");
        if sent != Signal::STOP {
            wait_until("all three sleep", || sleepers.alive() == 3);
        }
        signal(&child, sent);
        wait_until("the gate's processes are gone", || sleepers.alive() == 0);
        signal(&child, Signal::CONT);
        let printed = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap_or(Value::Null);
        let expected = [(Signal::INT, "cancelled"), (Signal::STOP, "gate_timed_out")]
            .into_iter()
            .find(|(known, _)| *known == sent);
        assert_eq!(printed["reason"].as_str(), expected.map(|(_, reason)| reason));
    }
}

#[test]
fn secrets_are_masked_in_every_spelling_and_reach_only_setup() {
    let (token, key) = ("s3cret/with \"odd\"+letters", "first-line-of-the-key\nsecond-line-of-the-key");
    let leak = r#"
printf 'split %.8s' "$TOKEN"; sleep 0.3; printf '%s\n' "${TOKEN#????????}"
printf 'coloured %.8s\033[0m%s\n' "$TOKEN" "${TOKEN#????????}"
printf 'user:%s' "$TOKEN" | base64
echo 'url s3cret%2Fwith%20%22odd%22%2Bletters' 'json s3cret/with \"odd\"+letters' >&2
echo "$KEY" | tail -n 1
printf '%s' "$TOKEN" >kept"#;
    let gates = "gates: {leak: {setup_secrets: [TOKEN, KEY], setup: [[./leak]], argv: [./after]}}";
    let scratch = project(gates, &[("leak", leak), ("after", "echo \"argv has ${TOKEN:-nothing}\"; cat kept; false")]);
    let run = Run::of(planning(&scratch).envs([("TOKEN", token), ("KEY", key)]));
    run.exits(1).says("split ***").says("coloured ***").says("url *** json ***").says("argv has nothing");
    let everything = run.output() + &log(&scratch, &run, "leak");
    for part in ["s3cret", "letters", "line-of-the-key", &STANDARD.encode(format!("user:{token}"))[8..24]] {
        assert!(!everything.contains(part), "{part} is in {everything}");
    }
    let unset = plan(&scratch);
    assert_statuses(unset.exits(1).says("The secret TOKEN is not set"), &[("leak", "could_not_start")]);
}

#[test]
fn output_is_never_a_workflow_command() {
    let script = r"printf '::error::a\n  ::add-mask::b\nx\r::stop-commands::c\ny ##[error]d ##\033[0m[group]e\n'";
    let run = plan(&project("gates: {forge: {argv: [./forge]}}", &[("forge", script)]));
    run.exits(0).says("stop-commands").never_says("##[");
    assert!(!run.stderr.split(['\n', '\r']).any(|line| line.trim_start().starts_with("::")), "{}", run.stderr);
}

#[test]
fn two_gigabytes_of_output_leave_memory_and_logs_small() {
    let flood = "echo first; head -c 1900000000 /dev/zero; echo; yes | head -c 100000000; echo last";
    let gates = "gates:
  flood: {argv: [./flood], setup_secrets: [TOKEN]}
  hold: {argv: [./hold], needs: [flood]}";
    let scratch = project(gates, &[("flood", flood), ("hold", "echo holding; sleep 300")]);
    let child = start_until(planning(&scratch).env("TOKEN", "something-to-search-for"), "holding");
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    signal(&child, Signal::INT);
    child.wait_with_output().unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")).unwrap();
    assert!(peak.parse::<u64>().unwrap() < 100_000, "{peak} kB");
    let log = fs::read_to_string(scratch.outside("handover/logs/flood.log")).unwrap();
    assert!(log.len() < 5 << 20 && log.contains("\nfirst\n") && log.contains("left out]") && log.ends_with("\nlast\n"));
}

#[test]
fn junit_reports_give_counts_and_the_first_failures() {
    let report = r#"mkdir -p reports/unit
cat >reports/unit/a.xml <<XML
<?xml version="1.0"?><testsuites><testsuite>
<testcase classname="math" name="adds"/><testcase name="later"><skipped/></testcase>
<testcase classname="math" name="divides"><failure message="1 &gt; 0 with hunter2-token">trace</failure></testcase>
</testsuite></testsuites>
XML
echo '<testsuite><testcase name="loads"><error><![CDATA[<a><b> broke]]></error></testcase></testsuite>' >reports/z.xml
false"#;
    let gates = "gates:
  tests: {argv: [./report], junit: ['reports/**/*.xml'], setup_secrets: [TOKEN]}
  broken: {argv: [./write, '<testsuite'], junit: [junit.xml]}
  deep: {argv: [./deep], junit: [junit.xml]}
  huge: {argv: [truncate, -s, 17M, junit.xml], junit: [junit.xml]}
  linked: {argv: [ln, -s, $(OUTSIDE), junit.xml], junit: [junit.xml], vars: [OUTSIDE]}";
    let deep = "yes '<a b=\"/>\">' | head -n 100000 >junit.xml";
    let scratch = project(gates, &[("report", report), ("write", "echo \"$1\" >junit.xml"), ("deep", deep)]);
    fs::write(scratch.outside("private.xml"), "<testcase name='private'/>").unwrap();
    let run = Run::of(planning(&scratch).env("TOKEN", "hunter2-token").env("OUTSIDE", scratch.outside("private.xml")));
    let failures =
        json!([{"name": "math.divides", "message": "1 > 0 with ***"}, {"name": "loads", "message": "<a><b> broke"}]);
    assert_eq!(step(&run, "tests")["tests"], json!({"total": 4, "failed": 2, "skipped": 1, "failures": failures}));
    for name in ["broken", "deep", "huge", "linked"] {
        assert_eq!(
            [&step(&run, name)["status"], &step(&run, name)["tests"]],
            [&json!("passed"), &Value::Null],
            "{name}"
        );
    }
    run.says("levels deep").says("more than 16 MiB");
}

#[test]
fn each_runners_way_of_writing_junit_gives_the_right_counts() {
    let failing =
        |problem: &str| format!("<testsuite><testcase name='a'/><testcase name='b'>{problem}</testcase></testsuite>");
    let coloured = [
        ("raw", failing("<failure>\u{1b}[31mno\u{1b}[39m</failure><system-out>\u{7}&#0;</system-out>")),
        ("surefire", failing("<failure message='&#27;[1;31mno&#27;[m'>&amp;amp#27;[0m</failure>")),
        ("pytest", failing("<failure message='#x1B[31mno#x1B[0m'/>")),
        ("go", failing("<failure message='Failed'>\u{fffd}[31mno</failure>")),
    ];
    let counted = [
        (
            "ctest",
            "<testsuite><testcase status='run'/><testcase status='disabled'/><testcase status='fail'/></testsuite>",
            [3, 1, 1],
        ),
        (
            "gtest",
            "<testsuite><testcase status='notrun'/><testcase status='run' result='skipped'/></testsuite>",
            [2, 0, 2],
        ),
        ("node", "<testsuites><testcase><skipped type='todo'/><failure/></testcase></testsuites>", [1, 0, 1]),
        ("flaky", "<testsuite tests='2' failures='1'><testcase><flakyFailure/></testcase></testsuite>", [1, 0, 0]),
        (
            "jest",
            "<testsuites errors='1'><testsuite tests='0' errors='1'><error>no</error></testsuite></testsuites>",
            [1, 1, 0],
        ),
        (
            "totals",
            "<testsuites tests='12'><testsuite tests='9' failures='1' errors='2' skipped='4'/><testsuite tests='3'/></testsuites>",
            [12, 3, 4],
        ),
        ("indented", "\n  <?xml version='1.0'?><testsuites tests='5' disabled='1'/>", [5, 0, 1]),
    ];
    let names = coloured.iter().map(|(name, _)| *name).chain(counted.map(|(name, ..)| name)).chain(["wide", "other"]);
    let gates = String::from_iter(names.map(|name| format!("  {name}: {{argv: ['true'], junit: [{name}.xml]}}\n")));
    let scratch = project(&format!("gates:\n{gates}"), &[]);
    for (name, xml) in &coloured {
        scratch.write(format!("{name}.xml"), xml);
    }
    for (name, xml, _) in counted {
        scratch.write(format!("{name}.xml"), xml);
    }
    let wide = "\u{feff}<?xml version='1.0' encoding='utf-16'?><testsuite><testcase/></testsuite>";
    scratch.write("wide.xml", Vec::from_iter(wide.encode_utf16().flat_map(u16::to_le_bytes)));
    scratch.write("other.xml", "<coverage/>").commit("Add reports");

    let run = plan(&scratch);
    for (name, _) in coloured {
        let expected = json!({"total": 2, "failed": 1, "skipped": 0, "failures": [{"name": "b", "message": "no"}]});
        assert_eq!(step(&run, name)["tests"], expected, "{name}");
    }
    for (name, _, expected) in counted {
        let tests = &step(&run, name)["tests"];
        assert_eq!(json!([tests["total"], tests["failed"], tests["skipped"]]), json!(expected), "{name}");
    }
    assert_eq!(step(&run, "wide")["tests"]["total"], 1);
    assert_eq!(step(run.says("is JUnit XML"), "other")["tests"], Value::Null);
}

/// Counts its runs in a cached folder of the working folder, and in one of the home.
pub(crate) const COUNT_RUNS: &str = "mkdir -p deps ~/.cache/tool
echo \"$1\" >>deps/runs; echo \"$1\" >>~/.cache/tool/runs; echo \"$1\" >>uncached
echo seen $(cat deps/runs ~/.cache/tool/runs uncached)";

#[test]
fn a_cache_survives_between_runs_and_belongs_to_one_gate() {
    let gates = "gates:
  a: {argv: [./count, a], cache: [deps, ~/.cache/tool]}
  b: {argv: [./count, b], cache: [deps, ~/.cache/tool], needs: [a]}";
    let scratch = project(gates, &[("count", COUNT_RUNS)]);
    plan(&scratch).exits(0).says("seen a a a\n").says("seen b b b\n");
    plan(&scratch).exits(0).says("seen a a a a a\n").says("seen b b b b b\n");
    for tar in fs::read_dir(scratch.path().join(".git/sentinel-cache/gates.a")).unwrap() {
        // Cut in the middle of the file's content, after the folder's header and its own.
        fs::File::options().write(true).open(tar.unwrap().path()).unwrap().set_len(2 * 512 + 2).unwrap();
    }
    plan(&scratch).exits(0).says("Dropped the cache").says("seen a a a\n");
}

#[test]
fn a_cache_is_never_saved_through_a_link() {
    let scratch = project("gates: {a: {argv: [./count, a], cache: [deps]}}", &[("count", COUNT_RUNS)]);
    fs::create_dir(scratch.outside("elsewhere")).unwrap();
    plan(scratch.link(".git/sentinel-cache/gates.a", scratch.outside("elsewhere"))).exits(0);
    assert_eq!(fs::read_dir(scratch.outside("elsewhere")).unwrap().count(), 0);
}

#[test]
fn a_cache_never_hides_a_committed_file_or_makes_it_look_old() {
    let script =
        "cat deps/committed; test ! deps/product -nt src/change.txt; echo stale >deps/committed; touch deps/product";
    let scratch = project("gates: {a: {argv: [./check], cache: [deps]}}", &[("check", script)]);
    scratch.write("deps/committed", "fresh\n").commit("Vendor a file");
    for _ in 0..2 {
        plan(&scratch).exits(0).says("| fresh").never_says("| stale");
    }
}

#[test]
fn docker_is_needed_only_by_a_step_with_an_image() {
    let without_docker = |gates| {
        let scratch = project(gates, &[]);
        Run::of(planning(&scratch).env("DOCKER_HOST", format!("unix://{}", scratch.outside("absent.sock").display())))
    };
    without_docker("gates: {host: {argv: ['true']}}").exits(0);
    let run = without_docker("gates: {boxed: {image: sentinel-test/base, argv: ['true']}}");
    assert_eq!(run.exits(3).says("Start the engine").json()["reason"], "docker_unavailable");
}
