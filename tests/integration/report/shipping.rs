//! What a report says is shipping, and what other pull requests are told about it.

use evals::story::{Commit, Effect, Fault, Merge, SAMPLE_CONFIG, World};

use crate::auditing::{merged, released_world};
use crate::live::{push, release, restore};
use crate::support::BINARY;

#[test]
fn a_branch_s_plan_lists_its_pull_requests_and_their_titles_stay_text() {
    let (world, _) = released_world();
    let live = world.branch("main").unwrap();
    let token = format!("ghp_{}", "k3Zr8Qw1Lm5Xv9Tb2Nc7Hd4Jf6Gs0PyUeAiO");
    let title = format!("Fixes #1 @team <b>[a](https://evil.example) `x` {token}");
    let first = merged(&world, "bob", &title, Merge::Squash);
    world.commit("main", [("app/direct.html", "direct")]);
    let second = merged(&world, "carol", "Add a page", Merge::Commit);
    let run = world.push_run("main");
    run.plan().assert_outcome("awaiting_approval");

    let comment = second.comment();
    let repository = format!("{}/acme/shop", world.github().urls.server);
    let (one, two) = (first.number, second.number);
    let listed = format!(
        "**Shipping** ([compare 3 changed files]({repository}/compare/{live}...{}))\n\n\
         - [#{one}]({repository}/pull/{one}) `` Fixes #1 @team <b>[a](https://evil.example) `x` *** `` by `bob`\n\
         - [#{two}]({repository}/pull/{two}) `Add a page` by `carol`\n\
         - 1 commit with no pull request\n",
        run.head()
    );
    assert!(comment.contains(&listed), "{comment}");
    assert!(!run.plan_json().to_string().contains(&token));
}

#[test]
fn a_release_goes_ahead_when_github_does_not_list_its_pull_requests() {
    let (world, _) = released_world();
    let pr = merged(&world, "bob", "Add a page", Merge::Squash);
    let run = world.push_run("main");
    world.inject(Fault::on("POST .*graphql", Effect::Status(403)));
    run.approved();
    assert!(pr.comment().contains("There may be more"), "{}", pr.comment());

    run.release().assert_outcome("released");
    assert_eq!(world.receipts().pop().unwrap()["shipment"]["is_complete"], false);
}

#[test]
fn pull_requests_are_told_when_they_are_restored_away_and_when_they_return() {
    let (world, _) = released_world();
    let kept = merged(&world, "alice", "Stay", Merge::Squash);
    let good = release(&world.push_run("main"));
    let silent = merged(&world, "bob", "Go out with another", Merge::Squash);
    let last = merged(&world, "carol", "Go out last", Merge::Commit);
    release(&world.push_run("main"));
    assert!(silent.comments().is_empty());

    let restoring = restore(&world, &good);
    let summary = restoring.plan().summary.clone();
    assert!(summary.contains("**Takes out**") && summary.contains("Go out with another"), "{summary}");
    assert!(!summary.contains("`Stay`") && !last.comment().contains("restored away"), "{summary}");
    restoring.approve();
    restoring.release().assert_outcome("released");
    for pr in [&silent, &last] {
        let comment = pr.comment();
        assert!(
            comment.contains("was restored away from `sandbox`") && comment.contains(&restoring.digest()[..12]),
            "{comment}"
        );
    }
    assert!(!kept.comment().contains("restored away"));

    release(&push(&world, [("app/later.html", "later")]));
    for pr in [&silent, &last] {
        let comment = pr.comment();
        assert!(comment.contains("has reached `sandbox`") && !comment.contains("restored away"), "{comment}");
        assert_eq!(comment.matches("The report from before").count(), usize::from(pr.number == last.number));
    }
}

#[test]
fn a_pull_request_that_was_released_before_its_merge_is_told_of_a_restore() {
    let (world, _) = released_world();
    let (kept, good) = world.ship([("app/one.html", "one")]);
    kept.merge(Merge::Squash);
    let (squashed, _) = world.ship([("app/two.html", "two")]);
    squashed.merge(Merge::Squash);
    let (newest, its_run) = world.ship([("app/three.html", "three")]);
    newest.merge(Merge::Squash);

    release(&restore(&world, &good.digest()));
    its_run.record().assert_outcome("released");
    for pr in [&squashed, &newest] {
        assert!(pr.comment().contains("was restored away from `sandbox`"), "{}", pr.comment());
    }
    assert!(!kept.comment().contains("no longer live"), "{}", kept.comment());
}

#[test]
fn a_first_release_raises_findings_for_what_its_commit_changes_and_not_for_each_old_file() {
    let config = format!("{SAMPLE_CONFIG}policy: {{review: [migrations]}}\n");
    let old = (0..60).fold(Commit::new(), |commit, index| {
        commit.file(format!("migrations/{index}.sql"), "select 1").file(format!("bin/{index}"), "#!/bin/sh\n")
    });
    let world = World::builder(BINARY).config(&config).build();
    world.commit("main", old);
    let run = push(&world, [("migrations/new.sql", "drop"), ("tools/new", "#!/bin/sh\n")]);
    release(&run);

    let plan = run.plan_json();
    let findings = plan["findings"].as_array().unwrap().iter();
    let found = Vec::from_iter(findings.map(|it| [&it["rule"], &it["path"]].map(|text| text.as_str().unwrap())));
    let expected =
        [["review_path", "migrations/0.sql"], ["review_path", "migrations/new.sql"], ["new_executable", "tools/new"]];
    assert_eq!(found, expected);
}

#[test]
fn a_notice_does_not_fold_away_a_request_for_approval() {
    let (world, _) = released_world();
    let (waiting, _) = world.ship([("app/one.html", "one")]);
    waiting.push([("app/one.html", "better")]);
    waiting.run().plan().assert_outcome("awaiting_approval");
    world.ship([("app/two.html", "two")]);

    let comment = waiting.comment();
    let (in_view, _) = comment.split_once("<details>").unwrap();
    assert!(in_view.contains("no longer live") && in_view.contains("Approve or reject"), "{comment}");
}

#[test]
fn a_restore_does_not_take_out_the_pull_request_whose_release_it_restores() {
    for how in [Merge::Commit, Merge::Squash, Merge::Rebase] {
        let (world, _) = released_world();
        let (restored, good) = world.ship([("app/first.html", "stays")]);
        restored.merge(how);
        let later = merged(&world, "bob", "Go out", Merge::Commit);
        release(&world.push_run("main"));

        release(&restore(&world, &good.digest()));
        assert!(later.comment().contains("restored away"), "{}", later.comment());
        assert!(!restored.comment().contains("restored away"), "{}", restored.comment());
    }
}
