//! Builds start beside the gates, and stop once the plan is blocked.

use evals::story::{Run, SAMPLE_CONFIG, World};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::BINARY;

const SAMPLE_GATE: &str = "{argv: [./test.sh]}";
const SAMPLE_BUILD: &str = "{argv: [./build.sh], outputs: [dist]}";
/// It outlasts the stand-in's patience, so a plan that waited for it would fail its test.
const ENDLESS_BUILD: &str = "{argv: [./wait.sh, build, '86399'], outputs: [dist]}";

/// Says who it is, waits for some seconds, and fails.
const WAIT: &str = "#!/bin/sh\necho \"the $1 has begun\"\nsleep \"$2\"\nexit 1\n";

fn run_with(gate: &str, build: &str, files: (&str, &str)) -> Run {
    let config = SAMPLE_CONFIG.replace(SAMPLE_GATE, gate).replace(SAMPLE_BUILD, build);
    let config = format!("policy: {{block: [vault]}}\n{config}");
    World::builder(BINARY).config(&config).file("wait.sh", WAIT).build().open_pr([files]).run()
}

fn statuses(run: &Run) -> Value {
    run.plan_json()["builds"].as_array().unwrap().iter().map(|build| build["status"].clone()).collect()
}

#[test]
fn a_build_is_under_way_while_a_gate_still_is() {
    let run = run_with("{argv: [./wait.sh, gate, '86399']}", ENDLESS_BUILD, ("app/a.html", "a"));
    let mut plan = run.job("plan").spawn();
    plan.wait_for_log("the gate has begun");
    plan.wait_for_log("the build has begun");
    plan.signal(Signal::TERM);
    plan.wait().assert_reason("cancelled");
}

#[test]
fn a_failed_gate_stops_a_running_build_and_drops_a_finished_one() {
    let builds = format!("{ENDLESS_BUILD}\n  quick: {{argv: [touch, made], outputs: [made]}}");
    let run = run_with("{argv: [./wait.sh, gate, '1']}", &builds, ("app/a.html", "a"));
    run.plan().assert_reason("gate_failed").assert_log("site: it was dropped");
    assert_eq!(statuses(&run), json!(["not_run", "not_run"]));
    assert!(!run.handover().keys().any(|path| path.ends_with(".tar")));
    run.record().assert_reason("gate_failed");
}

#[test]
fn a_failed_build_stops_the_other_builds_and_not_the_gates() {
    let builds = format!("{ENDLESS_BUILD}\n  broken: {{argv: ['false'], outputs: [made]}}");
    let run = run_with("{argv: [sleep, '1']}", &builds, ("app/a.html", "a"));
    run.plan().assert_reason("build_failed").assert_log("because another build did not pass");
    assert_eq!(statuses(&run), json!(["not_run", "failed"]));
    assert_eq!(run.plan_json()["gates"][0]["status"], "passed");
}

#[test]
fn a_build_does_not_start_before_a_gate_that_it_needs_or_when_policy_blocks_the_plan() {
    let needing = ENDLESS_BUILD.replace("outputs:", "needs: [unit], outputs:");
    for (build, file, reason) in [
        (needing.as_str(), ("app/a.html", "broken"), "gate_failed"),
        (ENDLESS_BUILD, ("vault/key", "key"), "policy_blocked"),
    ] {
        let run = run_with(SAMPLE_GATE, build, file);
        run.plan().assert_reason(reason);
        assert_eq!(statuses(&run), json!(["not_run"]));
        assert!(!run.handover().keys().any(|path| path.contains("site")), "the build has left a log");
    }
}

#[test]
fn a_build_that_had_failed_before_a_gate_did_keeps_its_result() {
    let run = run_with("{argv: [./wait.sh, gate, '3']}", "{argv: ['false'], outputs: [made]}", ("app/a.html", "a"));
    run.plan().assert_reason("gate_failed").assert_log("1 more of the gates and builds did not pass");
    assert_eq!(statuses(&run), json!(["failed"]));
}
