//! A restore brings back the very files of an earlier release, and what it took away does not return unnoticed.

use evals::story::{CONFIG_PATH, Commit, World};

use super::{
    STEP_FOR_EACH, assert_pages_are_live, push, raises, release, renamed_script, restore, sample_with, two_components,
};
use crate::support::BINARY;

const BAD: [(&str, &str); 1] = [("app/bad.html", "bad")];
const UNRELATED: [(&str, &str); 1] = [("app/other.html", "other")];

#[test]
fn an_earlier_build_of_the_same_source_can_be_restored() {
    let world = World::new(BINARY);
    let first = release(&world.push_run("main"));
    let first_build = world.live("sandbox/build");
    release(&push(&world, UNRELATED));
    release(&push(&world, Commit::new().remove(UNRELATED[0].0)));
    assert_ne!(world.live("sandbox/build"), first_build);

    release(&restore(&world, &first));
    assert_eq!(world.live("sandbox/build"), first_build);
    restore(&world, &first).plan().assert_outcome("nothing_to_release");
}

#[test]
fn one_component_is_restored_though_its_gate_needs_the_other_s_build() {
    let checks = "
gates: {together: {argv: [test, -d, b-built], components: [a], needs: [b]}}
builds:
  a: {argv: [cp, -R, a, a-built], outputs: [a-built], components: [a]}
  b: {argv: [cp, -R, b, b-built], outputs: [b-built], components: [b]}
";
    let world = two_components(&format!("{checks}{STEP_FOR_EACH}"));
    let first = release(&world.push_run("main"));
    release(&push(&world, [("a/page", "a1")]));

    release(&restore(&world, &first));
    assert_pages_are_live(&world, ["a0", "b0"]);
}

#[test]
fn a_release_is_restored_after_its_deploy_script_was_renamed() {
    let world = World::new(BINARY);
    let first = release(&world.push_run("main"));
    let before = [world.live("sandbox/version"), world.live("sandbox/build")];
    release(&push(&world, renamed_script(&world)));

    release(&restore(&world, &first));
    assert_eq!([world.live("sandbox/version"), world.live("sandbox/build")], before);
}

/// Returns a world in which a bad change is live, and the digest of the release before it.
fn world_with_a_bad_release() -> (World, String) {
    let world = World::new(BINARY);
    let good = release(&world.push_run("main"));
    release(&push(&world, BAD));
    (world, good)
}

#[test]
fn a_plan_that_brings_a_restored_away_change_back_says_so() {
    let (world, good) = world_with_a_bad_release();
    release(&restore(&world, &good));

    assert!(raises(&world.open_pr(UNRELATED).run().plan(), "restored_change_returns"));
    let run = push(&world, UNRELATED);
    assert!(raises(&run.plan(), "restored_change_returns"));
    run.approve();
    run.release().assert_outcome("released");
    assert!(!raises(&push(&world, [("app/later.html", "later")]).plan(), "restored_change_returns"));
}

#[test]
fn a_hotfix_from_an_older_branch_does_not_erase_the_memory_of_a_restore() {
    let config = sample_with(&[("version: 1", "version: 1\nrelease_from: [main, hotfix]")]);
    let world = World::builder(BINARY).config(&config).build();
    let good = release(&world.push_run("main"));
    world.commit("hotfix", UNRELATED);
    release(&push(&world, BAD));
    release(&restore(&world, &good));
    release(&world.push_run("hotfix"));

    assert!(raises(&push(&world, UNRELATED).plan(), "restored_change_returns"));
}

#[test]
fn a_plan_that_has_reverted_the_restored_away_change_raises_nothing() {
    let (world, good) = world_with_a_bad_release();
    release(&restore(&world, &good));

    let plan = push(&world, Commit::from(UNRELATED).remove(BAD[0].0)).plan();
    assert!(!raises(plan.assert_outcome("awaiting_approval"), "restored_change_returns"));
}

#[test]
fn a_value_that_brings_a_restored_away_release_back_says_so() {
    let config = "
version: 1
values: {IMAGE: '[a-z]+', REGION: '[a-z]+'}
environments: {sandbox: {deploy: [{argv: [echo, $(IMAGE), $(REGION)]}]}}
";
    let world = World::builder(BINARY).config(config).build();
    let run = |image: &str| world.dispatch_run("main").with_input("values", &format!("IMAGE={image}\nREGION=north"));
    let good = release(&run("good"));
    release(&run("bad"));
    release(&restore(&world, &good));

    assert!(raises(&run("bad").plan(), "restored_change_returns"));
    assert!(!raises(run("fixed").plan().assert_outcome("awaiting_approval"), "restored_change_returns"));
    world.assert_ledger_verifies();
}

#[test]
fn an_approval_from_before_a_restore_does_not_bring_the_change_back() {
    let (world, good) = world_with_a_bad_release();
    let waiting = world.open_pr(UNRELATED).run();
    waiting.approved();
    release(&restore(&world, &good));

    waiting.release().assert_outcome("refused").assert_reason("plan_outdated");
    assert_eq!(world.live("sandbox/bad.html"), None);
}

#[test]
fn a_restored_away_change_is_remembered_after_many_other_restores() {
    let world = World::new(BINARY);
    let good = release(&world.push_run("main"));
    let (first, _) = world.ship(BAD);
    release(&restore(&world, &good));
    for number in 0..5 {
        world.ship(Commit::new().file(format!("app/{number}.html"), "bad too"));
        release(&restore(&world, &good));
    }

    assert!(raises(&first.run().plan(), "restored_change_returns"));
}

#[test]
fn a_release_that_ran_only_the_placeholder_is_not_restored_over_a_real_one() {
    let config = |step: &str| format!("version: 1\nenvironments: {{sandbox: {{deploy: [{step}]}}}}\n");
    let world = World::builder(BINARY).config(&config("{name: Placeholder, argv: [echo, nothing]}")).build();
    let placeholder = release(&world.push_run("main"));
    let real = config("{argv: [./publish]}");
    release(&push(&world, [(evals::story::CONFIG_PATH, real.as_str()), ("publish", "#!/bin/sh\n")]));
    restore(&world, &placeholder)
        .plan()
        .assert_reason("restore_invalid")
        .assert_log("a placeholder that deploys nothing");
}

#[test]
fn a_release_from_before_a_step_s_folder_existed_is_restored_with_its_own_steps() {
    let world = World::new(BINARY);
    let first = release(&world.push_run("main"));
    let config = sample_with(&[("    deploy:", "    changes: [{argv: [ls], workdir: infra}]\n    deploy:")]);
    release(&push(&world, [(CONFIG_PATH, config.as_str()), ("infra/main.tf", "")]));

    let back = restore(&world, &first);
    assert!(raises(&back.plan(), "restores_own_steps"));
    back.approve();
    back.release().assert_outcome("released");
}
