//! What the ledger calls live is on the target, after any sequence of releases.

mod approvals;
mod clock;
mod components;
mod promotion;
mod quiet_push;
mod receipts;
mod restore;
mod rollback;
pub(crate) mod watch;

use evals::story::{CONFIG_PATH, Commit, Report, Run, SAMPLE_CONFIG, World};
use serde_json::Value;

use crate::support::BINARY;

/// Two components, `a` and `b`. A test appends its own gates, builds and environments.
const TWO_COMPONENTS: &str = "
version: 1
components: {a: {paths: [a/**]}, b: {paths: [b/**]}}
";

/// One step that serves both components, as `init` writes it.
const SHARED_STEP: &str = "environments: {sandbox: {deploy: [{argv: [./copy, a, b]}]}}\n";

const STEP_FOR_EACH: &str = "
environments:
  sandbox:
    deploy: [{argv: [./copy, a], components: [a]}, {argv: [./copy, b], components: [b]}]
";

/// Copies folders to the target. It fails afterwards if one of them holds the word `failing`.
const COPY: &str = r#"#!/bin/sh
set -eu
site=__TARGET__/$SENTINEL_ENVIRONMENT
mkdir -p "$site"
for folder; do
  rm -rf "${site:?}/$folder"
  cp -RL "$folder" "$site/$folder"
done
! grep -r failing "$@"
"#;

/// A file that makes the sample's deploy fail once it has changed the target.
pub(crate) const FAILS_LATE: (&str, &str) = ("app/after-deploy.sh", "exit 1");

/// Returns a world with the files `a/page` and `b/page`, in which nothing is released yet.
fn two_components(rest_of_config: &str) -> World {
    let builder = World::builder(BINARY).config(&format!("{TWO_COMPONENTS}{rest_of_config}"));
    builder.file("copy", COPY).file("a/page", "a0").file("b/page", "b0").build()
}

/// Returns the sample's configuration, with each text that must be in it replaced.
pub(crate) fn sample_with(replacements: &[(&str, &str)]) -> String {
    replacements.iter().fold(SAMPLE_CONFIG.to_owned(), |config, (from, to)| {
        assert!(config.contains(from), "{from:?} is not in the sample's configuration");
        config.replace(from, to)
    })
}

/// Returns a change that renames the sample's deploy script, in the repository and in the configuration.
pub(crate) fn renamed_script(world: &World) -> Commit {
    let script = world.github().files("main").unwrap()["deploy.sh"].clone();
    let config = sample_with(&[("./deploy.sh", "./publish.sh")]);
    Commit::new().file("publish.sh", script).remove("deploy.sh").file(CONFIG_PATH, config)
}

/// Commits to `main`, and returns the run for that push.
pub(crate) fn push(world: &World, change: impl Into<Commit>) -> Run {
    world.commit("main", change);
    world.push_run("main")
}

/// Takes a run to `released`, and returns its digest.
#[track_caller]
pub(crate) fn release(run: &Run) -> String {
    run.approved().release().assert_outcome("released");
    run.digest()
}

/// Starts a run that restores what was live after the release with this digest.
pub(crate) fn restore(world: &World, digest: &str) -> Run {
    world.restore_run("sandbox", digest)
}

/// Returns what `ledger status` says about `sandbox`.
pub(crate) fn status(world: &World) -> Value {
    let printed = world.ledger(&["status", "--json", "--environment", "sandbox"]);
    assert!(printed.status.success(), "{}", String::from_utf8_lossy(&printed.stderr));
    serde_json::from_slice::<Value>(&printed.stdout).unwrap()["environments"][0].take()
}

/// Returns the body of the ledger's newest entry.
pub(crate) fn last_entry(world: &World) -> Value {
    world.ledger_entries().pop().unwrap().body
}

/// Checks that the target holds these pages of `a` and `b`, and that the ledger calls just those live.
#[track_caller]
fn assert_pages_are_live(world: &World, pages: [&str; 2]) {
    let status = status(world);
    assert_eq!(status["state"], "live", "{status:#}");
    let components = status["components"].as_array().unwrap();
    assert_eq!(Vec::from_iter(components.iter().map(|component| &component["name"])), ["a", "b"]);
    for (component, page) in components.iter().zip(pages) {
        let path = format!("{}/page", component["name"].as_str().unwrap());
        assert_eq!(world.live(&format!("sandbox/{path}")).unwrap(), page, "on the target");
        let files = world.github().files(component["last_verified"]["commit"].as_str().unwrap()).unwrap();
        assert_eq!(String::from_utf8_lossy(&files[&path]), page, "by the ledger");
    }
    world.assert_ledger_verifies();
}

/// Tells whether the plan that a job sealed has a finding of this rule that asks for a review.
pub(crate) fn raises(plan: &Report, rule: &str) -> bool {
    let plan: Value = serde_json::from_slice(&plan.handover["plan.json"]).unwrap();
    plan["findings"].as_array().unwrap().iter().any(|finding| finding["rule"] == rule && finding["verdict"] == "REVIEW")
}
