//! Rollbacks and restores across changes to the deploy steps.

use evals::story::{CONFIG_PATH, Merge, World};

use crate::support::BINARY;

/// Copies the page of each component that it is given, and fails afterwards if that page says so.
const COPY: &str =
    "#!/bin/sh\nfor name; do cp $name/page __TARGET__/$name; ! grep -q fails $name/page || exit 1; done\n";

fn config(sandbox: &str) -> String {
    format!(
        "version: 1\ncomponents: {{a: {{paths: [a]}}, b: {{paths: [b]}}}}\nenvironments:\n  sandbox:\n    {sandbox}\n"
    )
}

/// Returns a world in which `a1` and `b0` are live, and the digest of that release.
fn world(config: &str) -> (World, String) {
    let builder = World::builder(BINARY).config(config).file("copy", COPY);
    let world = builder.file("a/page", "a1").file("b/page", "b0").build();
    let run = world.push_run("main");
    run.approved().release().assert_outcome("released");
    let digest = run.digest();
    (world, digest)
}

#[test]
fn a_step_that_was_narrowed_goes_back_to_the_release_that_really_ran_it() {
    let (world, _) = world(&config("deploy: [{argv: [./copy, a]}]"));
    let narrowed = config("deploy: [{argv: [./copy, a], components: [a]}, {argv: [./copy, b], components: [b]}]");
    world.commit("main", [(CONFIG_PATH, narrowed.as_str())]);
    world.push_run("main").approved().release().assert_outcome("released");

    world.open_pr([("a/page", "a2"), ("b/page", "fails")]).run().approved().release().assert_outcome("rolled_back");
    assert_eq!([world.live("a"), world.live("b")], [Some("a1".into()), Some("b0".into())]);
}

#[test]
fn a_component_that_another_s_release_puts_back_is_still_verified() {
    let probe = "verify: {behaviour: [{argv: [test, '!', -e, __TARGET__/down], components: [a]}]}";
    let (world, _) = world(&config(&format!("deploy: [{{argv: [./copy, a, b]}}]\n    {probe}")));
    world.ship([("b/page", "b1")]).0.merge(Merge::Commit);
    world.open_pr([("a/page", "fails")]).run().approved().release().assert_outcome("rolled_back");

    let breaks = format!("{COPY}touch __TARGET__/down\n");
    let pull_request = world.open_pr([("a/page", "a2"), ("copy", breaks.as_str())]);
    pull_request.run().approved().release().assert_outcome("failed");
    let checked = world.receipts().into_iter().find(|receipt| receipt["outcome"] == "rolled_back").unwrap();
    assert_eq!(checked["rollback"]["verifications"][0]["checked"], 1);
}

#[test]
fn a_restore_does_not_record_a_once_step_that_never_ran() {
    let (world, first) = world(&config("deploy: [{argv: [./copy, a, b]}]"));
    world.ship([("a/page", "a2")]);
    let with_migration = config("deploy: [{argv: [touch, __TARGET__/migrated], once: true}, {argv: [./copy, a, b]}]");
    world.commit("main", [(CONFIG_PATH, with_migration.as_str())]);
    world.dispatch_run("main").with_input("restore", &first).approved().release().assert_outcome("released");
    assert_eq!(world.live("migrated"), None);

    world.push_run("main").approved().release().assert_outcome("released");
    assert!(world.live("migrated").is_some());
}
