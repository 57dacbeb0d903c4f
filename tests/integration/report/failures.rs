//! What a report says after a failure: the end of the output, and a next step that works.

use evals::story::{Effect, Fault, SAMPLE_CONFIG, World};

use super::steady;
use crate::auditing::released_world;
use crate::support::BINARY;

const WARNING: &str = "*Re-run failed jobs* keeps the old plan";

#[test]
fn a_failed_deploy_shows_its_masked_output_after_record_too_and_names_the_button_that_works() {
    let (world, _) = released_world();
    let down = world.target_dir().join("down");
    std::fs::write(&down, "").unwrap();
    let script = "[ ! -e __TARGET__/down ] || { echo \"503 for $DEPLOY_TOKEN @team\"; exit 1; }";
    let pr = world.open_pr([("app/before-deploy.sh", script)]);
    let run = pr.run();
    run.approved().release().assert_outcome("rolled_back");
    run.record().assert_outcome("rolled_back");

    insta::assert_snapshot!("rolled_back", steady(&world, &pr.comment()));
    for text in [pr.comment(), pr.checks()[0].summary.clone().unwrap()] {
        assert!(text.contains("503 for *** @team\n```") && text.contains(WARNING), "{text}");
    }
    assert!(world.ledger_files().values().all(|file| !String::from_utf8_lossy(file).contains("503 for")));
    world.assert_no_leaks();

    std::fs::remove_file(down).unwrap();
    run.rerun_from("release");
    run.release().assert_reason("attempt_mismatch");
    run.rerun_all();
    run.approved().release().assert_outcome("released");
}

#[test]
fn the_output_of_a_step_or_a_probe_does_not_show_a_captured_value() {
    let config = r#"
version: 1
environments:
  sandbox:
    deploy: [{argv: [./login], capture: {SESSION: 'session (\S+)'}}]
    verify: {behaviour: [{argv: [./smoke], env: {SESSION: $(SESSION)}}]}
"#;
    let login = "#!/bin/sh\necho session s-$((1234 * 5678))\n! grep failing app/index.html\n";
    let smoke = "#!/bin/sh\necho \"no basket in $SESSION\"\nexit 1\n";
    let world = World::builder(BINARY).config(config).file("login", login).file("smoke", smoke).build();

    for (page, shown) in [("failing", "session $(SESSION)\n"), ("fine", "no basket in $(SESSION)\n")] {
        let pr = world.open_pr([("app/index.html", page)]);
        pr.run().approved().release().assert_outcome("failed");
        let comment = pr.comment();
        assert!(comment.contains(shown) && !comment.contains("s-7006652"), "{comment}");
        assert!(comment.contains("The target may be partly changed"), "{comment}");
    }
}

#[test]
fn a_failed_gate_names_a_button_and_warns_of_none() {
    let config = SAMPLE_CONFIG.replace("[./test.sh]", "[./flaky]");
    let world = World::builder(BINARY).config(&config).file("flaky", "#!/bin/sh\nexit 1\n").build();
    let pr = world.open_pr([("app/index.html", "second")]);
    pr.run().plan().assert_reason("gate_failed");

    let comment = pr.comment();
    assert!(comment.contains("If it failed by chance, press **Re-run all jobs**"), "{comment}");
    assert!(!comment.contains(WARNING), "{comment}");
}

#[test]
fn a_run_that_can_never_release_is_not_to_be_re_run() {
    let world = World::new(BINARY);
    let pr = world.open_pr([("app/index.html", "second")]);
    let run = pr.run();
    run.approved();
    pr.push([("app/index.html", "third")]);
    run.release().assert_reason("head_moved");

    let comment = pr.comment();
    assert!(comment.contains("Do not re-run this one") && !comment.contains("Re-run all jobs"), "{comment}");
    assert!(comment.contains("`rita`, but nothing was deployed"), "{comment}");
    run.rerun_all();
    run.approved().release().assert_reason("head_moved");
}

#[test]
fn a_receipt_that_is_not_committed_needs_only_the_verdict_job_again() {
    let (world, _) = released_world();
    let pr = world.open_pr([("app/index.html", "second")]);
    let run = pr.run();
    run.approved();
    world.inject(Fault::on("PATCH .*/git/refs", Effect::Status(403)).skip(1));
    run.release().assert_reason("receipt_not_committed");
    assert!(pr.comment().contains("press **Re-run this job**"), "{}", pr.comment());
    run.record().assert_outcome("error");

    world.clear_faults();
    run.rerun_from("record");
    run.record().assert_outcome("released");
    assert!(pr.comment().contains("✅ Released"), "{}", pr.comment());
}
