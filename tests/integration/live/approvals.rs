//! An approval is good only while the plan still tells the truth about what the deploy would do.

use evals::story::{Commit, Merge, World};

use super::{last_entry, push, raises, release};
use crate::support::BINARY;

const HOTFIX: [(&str, &str); 1] = [("app/hotfix.html", "fixed")];
const FEATURE: [(&str, &str); 1] = [("app/feature.html", "new")];

fn released_world() -> World {
    let world = World::new(BINARY);
    release(&world.push_run("main"));
    world
}

#[test]
fn a_late_approval_does_not_remove_a_hotfix_that_was_merged_meanwhile() {
    for how in [Merge::Commit, Merge::Squash] {
        let world = released_world();
        let feature = world.open_pr(FEATURE).run();
        feature.plan().assert_outcome("awaiting_approval");
        world.ship(HOTFIX).0.merge(how);

        feature.approve();
        feature.release().assert_outcome("refused").assert_reason("plan_outdated");
        assert_eq!(world.live("sandbox/hotfix.html").unwrap(), "fixed");
    }
}

#[test]
fn a_plan_that_says_that_it_removes_merged_work_can_be_approved() {
    for how in [Merge::Commit, Merge::Squash] {
        let world = released_world();
        let feature = world.open_pr(FEATURE);
        world.ship(HOTFIX).0.merge(how);

        let run = feature.run();
        assert!(raises(run.plan().assert_outcome("awaiting_approval"), "removes_merged_work"));
        run.approve();
        run.release().assert_outcome("released");
        assert_eq!(world.live("sandbox/hotfix.html"), None);
    }
}

#[test]
fn a_pull_request_that_has_the_merged_work_removes_nothing() {
    for how in [Merge::Commit, Merge::Squash] {
        let world = released_world();
        let feature = world.open_pr(FEATURE);
        world.ship(HOTFIX).0.merge(how);
        feature.update_branch("alice");

        let run = feature.run();
        assert!(!raises(run.plan().assert_outcome("awaiting_approval"), "removes_merged_work"));
        run.approve();
        run.release().assert_outcome("released");
        assert_eq!(world.live("sandbox/hotfix.html").unwrap(), "fixed");
    }
}

#[test]
fn the_second_of_two_open_pull_requests_names_the_first_as_its_predecessor() {
    let world = released_world();
    let (first, second) = (world.open_pr(HOTFIX), world.open_pr(FEATURE));
    let runs = [first.run(), second.run()];
    for run in &runs {
        run.approved();
    }
    for run in &runs {
        run.release().assert_outcome("released");
    }

    let receipt = last_entry(&world);
    let predecessors = Vec::from_iter(receipt["before"].as_object().unwrap().values().map(|live| &live["digest"]));
    assert_eq!(predecessors, [&runs[0].digest()]);
    let comment = second.comment();
    let replaced = comment.lines().find(|line| line.contains("Replace")).expect(&comment);
    assert!(replaced.contains(&first.head()[..7]), "{comment}");
}

#[test]
fn a_displaced_pull_request_is_told_that_it_is_no_longer_live() {
    let world = released_world();
    let (first, _) = world.ship(HOTFIX);
    assert!(!first.comment().contains("no longer live"));

    let (second, _) = world.ship(FEATURE);
    assert!(first.comment().contains("no longer live"), "{}", first.comment());
    assert!(!second.comment().contains("no longer live"), "{}", second.comment());
}

#[test]
fn a_change_that_the_branch_has_taken_back_is_not_released() {
    let world = released_world();
    let run = push(&world, FEATURE);
    run.plan().assert_outcome("awaiting_approval");
    push(&world, Commit::new().remove(FEATURE[0].0)).plan().assert_outcome("nothing_to_release");

    run.approve();
    run.release().assert_outcome("refused").assert_reason("change_reverted");
    assert_eq!(world.live("sandbox/feature.html"), None);
}

/// Adds enough commits to `main` that GitHub lists them on more than one page.
fn add_many_commits(world: &World) {
    let tip = world.branch("main");
    let mut github = world.github();
    let tip = (0..101).fold(tip, |parent, _| github.commit_onto(parent.as_deref(), Commit::new()).ok());
    github.set_branch("main", &tip.unwrap()).unwrap();
}

#[test]
fn a_file_that_is_taken_back_part_of_the_way_is_found_among_any_number_of_commits() {
    let world = released_world();
    world.commit("main", [("app/feature.html", "first half")]);
    world.commit("main", [("app/feature.html", "both halves")]);
    add_many_commits(&world);
    let run = world.push_run("main");
    run.approved();
    world.commit("main", [("app/feature.html", "first half")]);

    run.release().assert_outcome("refused").assert_reason("change_reverted");
}

#[test]
fn a_revert_that_is_edited_again_is_found_among_any_number_of_commits() {
    let world = released_world();
    let run = push(&world, FEATURE);
    run.approved();
    add_many_commits(&world);
    world.revert("main", &run.head());
    world.commit("main", [(FEATURE[0].0, "another idea")]);

    run.release().assert_outcome("refused").assert_reason("change_reverted");
}
