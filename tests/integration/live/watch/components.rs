//! Components that are live from different releases.

use evals::story::World;

use super::{change_by_hand, recorded, watch};
use crate::live::{push, release, status};
use crate::support::BINARY;

/// Copies folders to the target, and stamps each, and the whole site, with the commit. The word `failing` fails it.
const COPY: &str = r#"#!/bin/sh
set -eu
site=__TARGET__/sandbox
mkdir -p "$site"
for folder; do
  rm -rf "${site:?}/$folder"
  cp -R "$folder" "$site/$folder"
  echo "$SENTINEL_COMMIT" | tee "$site/version" >"$site/$folder/version"
done
! grep -r failing "$@"
"#;

const STEP_FOR_EACH: &str = "[{argv: [./copy, a], components: [a]}, {argv: [./copy, b], components: [b]}]";

/// Returns a world in which `a` is live from one release and `b` from a later one, which also changed an ignored file.
fn two_releases(deploy: &str, rollback: &str) -> World {
    let config = format!(
        "version: 1
ignore: ['**/notes']
components: {{a: {{paths: [a/**]}}, b: {{paths: [b/**]}}}}
environments:
  sandbox:
    url: __SITE__/sandbox
    deploy: {deploy}
    rollback: {rollback}
    verify:
      identity:
        - {{url: $(SENTINEL_URL)/version, timeout_seconds: 2}}
        - {{url: $(SENTINEL_URL)/a/version, components: [a], timeout_seconds: 2}}
      integrity:
        - {{url: $(SENTINEL_URL)/a, from: a, components: [a], timeout_seconds: 2}}
        - {{url: $(SENTINEL_URL)/b, from: b, components: [b], timeout_seconds: 2}}
"
    );
    let world = World::builder(BINARY).config(&config).file("copy", COPY).build();
    release(&push(&world, [("a/page", "a1"), ("a/notes", "first"), ("b/page", "b1")]));
    release(&push(&world, [("a/notes", "second"), ("b/page", "b2")]));
    world
}

#[test]
fn each_component_is_held_to_its_own_release_and_only_the_drifted_one_is_repaired() {
    let world = two_releases(STEP_FOR_EACH, "previous");
    watch(&world).run().assert_outcome("in_sync").assert_log(" of a (commit").assert_log(" of b (commit");

    change_by_hand(&world, "a/page", "defaced");
    watch(&world).run().assert_outcome("drifted");
    let components = &status(&world)["components"];
    assert_eq!([&components[0]["state"], &components[1]["state"]], ["unknown", "live"]);

    let repair = world.push_run("main");
    release(&repair);
    assert_eq!(repair.plan_json()["components"].as_array().unwrap().len(), 1);
    watch(&world).run().assert_outcome("in_sync");
    world.assert_ledger_verifies();
}

#[test]
fn what_a_shared_step_of_a_later_release_deployed_is_no_drift() {
    let world = two_releases("[{argv: [./copy, a, b]}]", "previous");
    assert_eq!(world.live("sandbox/a/notes").unwrap(), "second");
    watch(&world).run().assert_outcome("in_sync").assert_log("integrity 1: passed");
}

#[test]
fn what_a_rollback_to_an_older_release_left_is_no_drift() {
    let world = two_releases(STEP_FOR_EACH, "previous");
    push(&world, [("a/page", "failing")]).approved().release().assert_outcome("rolled_back");
    watch(&world).run().assert_outcome("in_sync");
}

#[test]
fn what_a_failed_deploy_left_is_unknown_and_no_drift() {
    let world = two_releases(STEP_FOR_EACH, "none");
    push(&world, [("a/page", "failing")]).approved().release().assert_outcome("failed");
    let report = watch(&world).run();
    report.assert_outcome("not_checked").assert_exit(1).assert_log("`a` is unknown").assert_log("integrity 2: passed");
    assert!(recorded(&world).is_empty());
}

#[test]
fn one_component_s_passed_probe_does_not_speak_for_a_component_whose_probes_cannot_be_asked() {
    let config = format!(
        "version: 1
components: {{a: {{paths: [a/**]}}, b: {{paths: [b/**]}}}}
environments:
  sandbox:
    url: __SITE__/sandbox
    deploy: {STEP_FOR_EACH}
    verify:
      identity:
        - {{url: $(SENTINEL_URL)/a/version, components: [a], timeout_seconds: 2}}
        - url: $(SENTINEL_URL)/b/version
          components: [b]
          timeout_seconds: 2
          headers: {{X-Token: $(PROBE_TOKEN)}}
          secrets: [PROBE_TOKEN]
"
    );
    let token = "the-probe-s-own-token";
    let world = World::builder(BINARY).config(&config).file("copy", COPY).build();
    let run = push(&world, [("a/page", "a1"), ("b/page", "b1")]);
    run.approved().job("release").secret("PROBE_TOKEN", token).run().assert_outcome("released");

    let report = watch(&world).run();
    report.assert_outcome("not_checked").assert_reason("nothing_compared").assert_exit(1);
    report.assert_log("identity 1: passed").assert_log("`b` could not be compared");
    watch(&world).secret("PROBE_TOKEN", token).run().assert_outcome("in_sync");
}
