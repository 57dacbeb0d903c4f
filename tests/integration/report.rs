//! What people read: the check, the comment and the job summary.

mod failures;
mod shipping;

use evals::story::{Commit, Effect, Fault, NewPull, SAMPLE_CONFIG, World};
use regex::Regex;

use crate::support::BINARY;

/// The comment without what differs from run to run.
fn steady(world: &World, comment: &str) -> String {
    let text = comment.replace(&world.github().urls.server, "https://github.com").replace('\u{2060}', "");
    let text = text.replace(world.site_url(), "https://example.com");
    let varying = [
        (r"<!--.*-->\n", ""),
        (r"[0-9a-f]{64}", "HASH"),
        (r"[0-9a-f]{40}", "COMMIT"),
        (r"\b[0-9a-f]{12}\b", "SHORT"),
        (r"(runs?[ /])\d+", "${1}N"),
        (r"\d+ min \d+ s|[\d.]+ m?s\b", "TIME"),
        (r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", "MOMENT"),
    ];
    varying
        .iter()
        .fold(text, |text, (pattern, with)| Regex::new(pattern).unwrap().replace_all(&text, *with).into_owned())
}

#[test]
fn one_check_and_one_comment_go_from_the_request_to_the_receipt() {
    let world = World::new(BINARY);
    world.ship([("app/index.html", "another change")]);
    let pr = world.open_pr([("app/index.html", "second"), ("app/Cargo.lock", "new")]);
    let run = pr.run();

    let planned = run.plan();
    let [check] = &pr.checks()[..] else { panic!("not one check") };
    assert_eq!((check.status.as_str(), check.conclusion.as_deref()), ("completed", Some("neutral")));
    assert_eq!(check.external_id, Some(run.digest()));
    assert_eq!(check.summary.as_ref(), Some(&planned.summary));
    assert_eq!(check.annotations[0]["path"], "app/Cargo.lock");
    assert!(pr.comment().contains(&planned.summary));
    insta::assert_snapshot!("awaiting_approval", steady(&world, &pr.comment()));

    run.approve_as("rita", "Looks right");
    let released = run.release();
    run.record().assert_outcome("released").assert_exit(0);
    let [check] = &pr.checks()[..] else { panic!("not one check") };
    assert_eq!((check.conclusion.as_deref(), check.annotations.len()), (Some("success"), 1));
    assert!(pr.comment().contains(released.output("receipt-url")));
    insta::assert_snapshot!("released", steady(&world, &pr.comment()));

    let hash = Regex::new(r"hash `([0-9a-f]{64})`").unwrap().captures(&pr.comment()).unwrap()[1].to_owned();
    assert!(check.summary.as_ref().unwrap().contains(&hash));
    assert!(world.ledger(&["verify", "--expect", &hash]).status.success());
}

#[test]
fn a_blocked_plan_shows_the_failure_and_the_next_attempt_lists_it() {
    let world = World::new(BINARY);
    let pr = world.open_pr([("app/index.html", "broken")]);
    let first = pr.run();
    first.plan().assert_outcome("blocked");
    first.record().assert_outcome("blocked").assert_exit(1);
    insta::assert_snapshot!("blocked", steady(&world, &pr.comment()));

    pr.push([("app/index.html", "mended")]);
    pr.run().plan().assert_outcome("awaiting_approval");
    let comment = pr.comment();
    let (now, earlier) = comment.split_once("Earlier attempts").unwrap();
    assert!(now.contains("Awaiting approval") && !now.contains(&first.digest()[..12]));
    assert!(earlier.contains(&first.digest()[..12]) && earlier.contains("blocked"));
}

#[test]
fn an_older_run_never_overwrites_a_newer_run_s_comment() {
    let world = World::new(BINARY);
    let pr = world.open_pr([("app/index.html", "second")]);
    let older = pr.run();
    older.approved();
    pr.push([("app/index.html", "third")]);
    pr.run().plan();
    let newest = pr.comment();

    older.release().assert_reason("head_moved");
    older.record().assert_outcome("refused");
    assert_eq!(pr.comment(), newest);
}

#[test]
fn our_comment_is_found_on_a_later_page_and_a_look_alike_is_left_alone() {
    let world = World::new(BINARY);
    let model = world.open_pr([("app/index.html", "model")]);
    model.run().plan();
    let look_alike = model.comment();
    let pr = world.open_pr([("app/index.html", "second")]);
    for author in ["mallory", "other-app[bot]"].into_iter().cycle().take(130) {
        world.github().add_comment(pr.number, author, &look_alike);
    }
    let run = pr.run();
    run.approved().release().assert_outcome("released");

    let comments: Vec<_> =
        world.github().comments.iter().filter(|comment| comment.pull == pr.number).cloned().collect();
    let (ours, others) = comments.split_last().unwrap();
    assert_eq!(others.len(), 130);
    assert!(others.iter().all(|comment| comment.earlier.is_empty()));
    assert!(ours.body.contains("Released") && ours.earlier.len() == 1);
}

#[test]
fn names_logs_and_review_comments_stay_text() {
    let config = format!("{SAMPLE_CONFIG}policy: {{review: [\"app/**\"]}}\n");
    let world = World::builder(BINARY).config(&config).build();
    let name = "app/x` @team | <img src=a>\n### ✅ Released [a](b)";
    let pr =
        world.open_pr_with(NewPull { title: Some("@everyone <b>".into()), ..NewPull::default() }, [(name, "text")]);
    let run = pr.run();
    run.plan().assert_outcome("awaiting_approval");
    run.approve_as("rita", "fine |\n| **Approved by** | @boss `x`");
    run.release().assert_outcome("released");

    let comment = pr.comment();
    assert!(comment.contains("`` app/x` @team | <img src=a>\\n### ✅ Released [a](b) ``"), "{comment}");
    assert!(comment.contains("`` fine \\|\\n\\| **Approved by** \\| @boss `x` ``"), "{comment}");
    assert!(comment.contains(") `@everyone <b>` by `alice`"), "{comment}");
    let outside_code = Regex::new("`` .*? ``|`@everyone <b>`").unwrap().replace_all(&comment, "");
    assert!(!outside_code.contains('@') && !outside_code.contains("<img") && !outside_code.contains("<b>"));
    assert_eq!(
        comment.lines().filter(|line| line.starts_with("###") || line.starts_with("| **Approved by")).count(),
        2
    );
}

#[test]
fn a_huge_pull_request_fits_and_keeps_its_verdict_and_digest() {
    let config = format!("{SAMPLE_CONFIG}policy: {{review: [\"data/**\"]}}\n");
    let world = World::builder(BINARY).config(&config).build();
    let files =
        (0..3200).fold(Commit::new(), |commit, index| commit.file(format!("data/{}{index}.txt", "長".repeat(70)), "x"));
    let pr = world.open_pr(files);
    let run = pr.run();
    run.approved().release().assert_outcome("released");

    assert_eq!(run.plan_json()["scope"]["files"].as_array().unwrap().len(), 3200);
    for text in [pr.comment(), pr.checks()[0].summary.clone().unwrap()] {
        assert!(
            text.len() <= 65_535
                && text.contains(&run.digest())
                && text.contains("**REVIEW**")
                && text.contains("more, in")
        );
        assert_eq!(text.matches("<details>").count(), text.matches("</details>").count());
    }
}

#[test]
fn a_comment_whose_reply_was_lost_is_not_posted_twice() {
    let world = World::new(BINARY);
    world.inject(Fault::on("POST .*/comments", Effect::LoseReply).times(1));
    world.inject(Fault::on("POST .*/check-runs", Effect::LoseReply).times(1));
    let pr = world.open_pr([("app/index.html", "second")]);
    pr.run().plan().assert_outcome("awaiting_approval");
    assert_eq!((pr.comments().len(), pr.checks().len()), (1, 1));
}

#[test]
fn a_lone_reviewer_who_is_the_author_is_told_before_anyone_waits() {
    let world = World::new(BINARY);
    world.protect("sandbox", &["alice"]);
    let pr = world.open_pr([("app/index.html", "second")]);
    pr.run().plan().assert_outcome("awaiting_approval");
    assert!(pr.comment().contains("no_eligible_reviewer") && pr.comment().contains("allow_self"));
}

#[test]
fn a_plan_that_the_rules_grant_is_not_headed_as_waiting_for_approval() {
    let config = format!("{}    approval: {{by: rules, approvers: [rita]}}\n", evals::story::SAMPLE_CONFIG);
    let world = World::builder(BINARY).config(&config).build();
    world.admit_only_default_branch("sandbox");
    let pr = world.open_pr([("app/index.html", "second")]);
    pr.run().plan().assert_outcome("awaiting_approval");
    let comment = pr.comment();
    assert!(comment.contains("Ready to release: `sandbox`") && !comment.contains("Awaiting approval"), "{comment}");
}

#[test]
fn a_secret_that_the_trusted_workflow_lacks_is_not_mended_by_a_push() {
    let config = format!("{}    approval: {{by: comment, approvers: [rita]}}\n", evals::story::SAMPLE_CONFIG);
    let world = World::builder(BINARY).config(&config.replace("DEPLOY_TOKEN", "NEVER_SET")).build();
    world.admit_only_default_branch("sandbox");
    let pr = world.open_pr([("app/index.html", "second")]);
    let run = pr.run();
    run.awaits();
    let trusted = run.comment("rita", &run.command("approve"));
    trusted.resume().assert_outcome("approved");
    trusted.release().assert_reason("secret_missing");
    assert!(pr.comments()[0].contains("correct that file on the default branch"), "{:?}", pr.comments());
}
