//! Which components need a release.

use evals::story::{CONFIG_PATH, Commit, Signal, World, wait_until};

use super::{
    COPY, SHARED_STEP, STEP_FOR_EACH, TWO_COMPONENTS, assert_pages_are_live, push, release, status, two_components,
};
use crate::support::BINARY;

#[test]
fn a_cancelled_deploy_is_replaced_even_after_its_change_is_withdrawn() {
    let world = World::new(BINARY);
    release(&world.push_run("main"));
    let pull_request = world.open_pr([("app/after-deploy.sh", "sleep 300")]);
    let mut deploying = pull_request.run().approved().job("release").spawn();
    wait_until("the change is on the target", || world.live("sandbox/after-deploy.sh").is_some());
    deploying.signal(Signal::INT);
    deploying.wait().assert_outcome("interrupted");

    pull_request.push(Commit::new().remove("app/after-deploy.sh").file("docs/note.md", "withdrawn"));
    release(&pull_request.run());
    assert_eq!(world.live("sandbox/after-deploy.sh"), None);
    assert_eq!(status(&world)["state"], "live");
}

#[test]
fn a_component_that_no_longer_exists_leaves_the_state() {
    let builder = World::builder(BINARY).config(&format!("version: 1\n{SHARED_STEP}")).file("copy", COPY);
    let world = builder.file("a/page", "failing").file("b/page", "b0").build();
    world.push_run("main").approved().release().assert_outcome("failed");
    assert_eq!(status(&world)["state"], "unknown");

    release(&push(&world, [(CONFIG_PATH, format!("{TWO_COMPONENTS}{SHARED_STEP}").as_str()), ("a/page", "a1")]));
    assert_pages_are_live(&world, ["a1", "b0"]);
}

#[test]
fn a_component_is_released_when_the_file_behind_its_link_changes() {
    let world = two_components(STEP_FOR_EACH);
    release(&push(&world, Commit::new().file("a/settings", "old").symlink("b/settings", "../a/settings")));

    release(&push(&world, [("a/settings", "pushed")]));
    assert_eq!(world.live("sandbox/b/settings").unwrap(), "pushed");
    world.ship([("a/settings", "proposed")]);
    assert_eq!(world.live("sandbox/b/settings").unwrap(), "proposed");
}

#[test]
fn a_component_that_no_step_serves_is_checked_and_not_released() {
    let world = two_components(
        "
gates: {b-tests: {argv: [grep, b, b/page], components: [b]}}
environments:
  sandbox:
    deploy: [{argv: [cp, -R, a, __TARGET__], components: [a]}]
    verify: {health: [{url: __SITE__/a/page, successes: 1}]}
",
    );
    release(&world.push_run("main"));

    world.open_pr([("b/page", "b1")]).run().plan().assert_outcome("nothing_to_release").assert_exit(0);
    world.open_pr([("b/page", "wrong")]).run().plan().assert_outcome("blocked").assert_reason("gate_failed");
    push(&world, [("b/page", "b2")]).plan().assert_outcome("nothing_to_release");
    assert_eq!(status(&world)["state"], "live");
}

#[test]
fn an_edit_of_the_configuration_that_changes_no_step_releases_nothing() {
    let world = two_components(STEP_FOR_EACH);
    release(&world.push_run("main"));
    let config = format!("{TWO_COMPONENTS}{STEP_FOR_EACH}policy: {{review: [infra/**]}}\n");
    push(&world, [(CONFIG_PATH, config)]).plan().assert_outcome("nothing_to_release");
}

#[test]
fn redeploy_builds_and_releases_what_is_already_live() {
    let world = World::new(BINARY);
    release(&world.push_run("main"));
    let first_build = world.live("sandbox/build");
    world.dispatch_run("main").plan().assert_outcome("nothing_to_release");

    release(&world.dispatch_run("main").with_input("redeploy", "true"));
    assert_ne!(world.live("sandbox/build"), first_build);
    assert_eq!(world.deploys().len(), 2);
    world.assert_ledger_verifies();
}
