//! `watch` notices when a target no longer holds what the ledger calls live.

mod answers;
mod command;
mod components;
mod deploys;
mod probes;

use std::fs;

use evals::story::{Commit, Job, World};

use super::clock::shift_ledger;
use super::{FAILS_LATE, last_entry, push, release, sample_with, status};
use crate::support::BINARY;

const SAMPLE_PROBE: &str = r#"identity: [{url: "$(SENTINEL_URL)/version", timeout_seconds: 5}]"#;
const IDENTITY: &str = "identity: [{url: $(SENTINEL_URL)/version, timeout_seconds: 2}]";
const INTEGRITY: &str = "integrity: [{url: $(SENTINEL_URL), from: dist, timeout_seconds: 2}]";

/// Returns the sample's configuration, with these dimensions in place of its own.
fn config(dimensions: &[&str]) -> String {
    sample_with(&[(SAMPLE_PROBE, &dimensions.join("\n      "))])
}

/// Returns the sample project with these dimensions, once a page that says `approved` is live.
fn live_site(dimensions: &[&str]) -> World {
    let world = World::builder(BINARY).config(&config(dimensions)).build();
    world.ship([("app/index.html", "approved")]);
    world
}

/// Returns the job of a scheduled run. Its event has only the schedule, since GitHub promises nothing more.
pub(crate) fn watch(world: &World) -> Job {
    let job = world.dispatch_run("main").job("watch");
    job.env("GITHUB_EVENT_NAME", "schedule").event(r#"{"schedule": "17 * * * *"}"#)
}

fn change_by_hand(world: &World, path: &str, text: &str) {
    fs::write(world.target_dir().join("sandbox").join(path), text).unwrap();
}

/// Returns the outcome of each `watch` entry, oldest first.
fn recorded(world: &World) -> Vec<String> {
    let entries = world.ledger_entries().into_iter().filter(|entry| entry.kind == "watch");
    entries.map(|entry| entry.body["outcome"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn printed_by_ledger(world: &World, arguments: &[&str]) -> String {
    let output = world.ledger(arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_file_changed_by_hand_is_found_recorded_once_and_repaired_by_the_next_release() {
    let world = World::builder(BINARY).config(&config(&[IDENTITY, INTEGRITY])).build();
    release(&push(&world, [("app/index.html", "approved")]));
    world.expire_artifacts();
    let report = watch(&world).run();
    report.assert_outcome("in_sync").assert_exit(0).assert_log("approved by rita").assert_log("(2 compared)");
    assert!(report.summary.contains("In sync") && recorded(&world).is_empty(), "{}", report.summary);
    world.push_run("main").plan().assert_outcome("nothing_to_release");

    change_by_hand(&world, "index.html", "defaced");
    let report = watch(&world).run();
    report
        .assert_outcome("drifted")
        .assert_reason("target_drifted")
        .assert_exit(1)
        .assert_log("\"index.html\" differs");
    assert!(report.output("receipt-url").ends_with("00000003.json"), "{report}");
    watch(&world).run().assert_outcome("drifted").assert_exit(1);
    assert_eq!(recorded(&world), ["drifted"]);
    assert_eq!(last_entry(&world)["event"], "schedule");

    let drifted = status(&world);
    assert_eq!([&drifted["state"], &drifted["components"][0]["state"]], ["drifted", "unknown"]);
    assert_eq!(drifted["components"][0]["drift"]["entry"], 3);
    assert!(printed_by_ledger(&world, &["status"]).contains("was found to have drifted"));
    assert!(printed_by_ledger(&world, &["log", "--outcome", "drifted", "--csv"]).contains("\n3,watch,"));
    assert!(printed_by_ledger(&world, &["log"]).contains("all drifted"));
    assert!(printed_by_ledger(&world, &["show", "3"]).contains("\"index.html\" differs"));
    assert!(String::from_utf8_lossy(&world.ledger_files()["ledger/README.md"]).contains("**drifted**"));
    world.assert_ledger_verifies();

    let repair = world.push_run("main");
    release(&repair);
    assert_eq!(repair.plan_json()["components"][0]["why"], "a watch found that the target no longer holds its release");
    assert_eq!(world.live("sandbox/index.html").unwrap(), "approved");
    assert_eq!(status(&world)["state"], "live");
    watch(&world).run().assert_outcome("in_sync");
    assert_eq!(recorded(&world), ["drifted"]);
    world.assert_ledger_verifies();
    world.assert_no_leaks();
}

#[test]
fn a_pull_request_that_was_already_released_repairs_drift() {
    let world = World::builder(BINARY).config(&config(&[INTEGRITY])).build();
    let (pull, _) = world.ship([("app/index.html", "approved")]);
    pull.run().plan().assert_outcome("already_released");
    fs::remove_file(world.target_dir().join("sandbox/index.html")).unwrap();
    watch(&world).run().assert_outcome("drifted").assert_log("status 404");
    assert!(!printed_by_ledger(&world, &["log", "--pr", "1"]).contains("drifted"));

    release(&pull.run());
    assert_eq!(world.live("sandbox/index.html").unwrap(), "approved");
    pull.run().plan().assert_outcome("already_released");
}

#[test]
fn a_failed_repair_goes_back_to_the_last_verified_release_which_watch_then_finds() {
    let world = live_site(&[INTEGRITY]);
    change_by_hand(&world, "index.html", "defaced");
    watch(&world).run().assert_outcome("drifted");
    world.open_pr([FAILS_LATE]).run().approved().release().assert_outcome("rolled_back");
    assert_eq!(world.live("sandbox/index.html").unwrap(), "approved");

    watch(&world).run().assert_outcome("in_sync").assert_log("holds its release again");
    assert_eq!(recorded(&world), ["drifted", "in_sync"]);
    assert_eq!(status(&world)["state"], "live");
    world.assert_ledger_verifies();
}

#[test]
fn drift_that_goes_away_is_recorded_and_none_of_its_time_counts_as_soak() {
    let production = "  production:\n    requires: sandbox\n    soak_minutes: 30\n    \
                      deploy: [{argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}]\n";
    let world = World::builder(BINARY).config(&(config(&[INTEGRITY]) + production)).build();
    world.protect("production", &["rita"]);
    release(&push(&world, [("app/index.html", "approved")]));
    let promote = || world.dispatch_run("main").to("production").plan();
    shift_ledger(&world, -60);

    change_by_hand(&world, "index.html", "defaced");
    watch(&world).run().assert_outcome("drifted");
    promote().assert_reason("promotion_soaking").assert_log("It is no longer live there");
    change_by_hand(&world, "index.html", "approved");
    watch(&world).run().assert_outcome("in_sync").assert_exit(0);
    watch(&world).run().assert_outcome("in_sync");
    assert_eq!(recorded(&world), ["drifted", "in_sync"]);
    promote().assert_reason("promotion_soaking").assert_log("Re-run all jobs in");

    shift_ledger(&world, -31);
    promote().assert_outcome("awaiting_approval");
}

#[test]
fn a_changed_missing_or_stray_file_list_fails_the_audit_and_is_never_used() {
    let world = live_site(&[INTEGRITY]);
    let (path, list) = world.ledger_files().into_iter().find(|(path, _)| path.contains("/lists/")).unwrap();
    let forged =
        String::from_utf8(list.clone()).unwrap().replace(&evals::sha256(b"approved"), &evals::sha256(b"defaced"));
    change_by_hand(&world, "index.html", "defaced");
    let audit_after = |commit: Commit| {
        world.commit("sentinel/ledger", commit);
        String::from_utf8(world.ledger(&["verify", "--json"]).stdout).unwrap()
    };
    assert!(audit_after(Commit::new().file(&path, forged)).contains("does not have the hash"));
    watch(&world).run().assert_reason("ledger_invalid");
    let audit = audit_after(Commit::new().remove(&path).file("ledger/lists/other", list));
    assert!(audit.contains("is missing") && audit.contains("stray"), "{audit}");
}

#[test]
fn nothing_is_live_before_the_first_release_and_a_schedule_releases_nothing() {
    let world = World::new(BINARY);
    watch(&world).run().assert_outcome("nothing_live").assert_exit(0);
    watch(&world).input("environment", "sandbx").run().assert_reason("usage_invalid");
    watch(&world).input("step", "plan").run().assert_reason("event_invalid");
    assert!(world.ledger_entries().is_empty());
}
