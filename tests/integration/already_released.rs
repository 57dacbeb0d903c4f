//! A pull request is asked about only when it has something new to deploy, and a closed one is never asked about.

use evals::story::{CONFIG_PATH, Commit, NewPull, Pr, Run, SAMPLE_CONFIG, World};
use serde_json::json;

use crate::support::BINARY;

const PAGE: (&str, &str) = ("app/page.html", "page");
const COMPONENTS: &str = "components: {app: {paths: [app]}, api: {paths: [api]}}\n";

/// Starts a run, and expects both of its jobs to end `already_released`.
#[track_caller]
fn assert_already_released(pr: &Pr) -> Run {
    let run = pr.run();
    run.plan().assert_outcome("already_released").assert_exit(0);
    run.record().assert_outcome("already_released").assert_exit(0);
    run
}

/// Starts a run, and expects its plan to ask for approval and a forged green outcome to be refused.
#[track_caller]
fn assert_asks(pr: &Pr) {
    let run = pr.run();
    run.plan().assert_outcome("awaiting_approval");
    run.forge_plan(|plan| plan["outcome"] = json!("already_released"));
    run.record().assert_reason("plan_mismatch").assert_log("must be released");
}

fn gate_status(run: &Run) -> serde_json::Value {
    run.plan_json()["gates"][0]["status"].clone()
}

fn edit_config(world: &World, from: &str, to: &str) {
    assert!(SAMPLE_CONFIG.contains(from));
    world.commit("main", [(CONFIG_PATH, SAMPLE_CONFIG.replace(from, to))]);
}

#[test]
fn a_new_title_runs_nothing_and_leads_to_the_receipt() {
    let world = World::new(BINARY);
    let (pr, released) = world.ship([PAGE]);
    let receipt_url = released.record().output("receipt-url").to_owned();
    assert!(receipt_url.ends_with("00000002.json"), "{receipt_url}");

    let run = assert_already_released(&pr);
    assert_eq!(gate_status(&run), "not_run");
    assert_eq!(run.record().output("receipt-url"), receipt_url);
    let comment = pr.comment();
    for text in ["Already released", &released.digest()[..12], "rita", &receipt_url, "It is live."] {
        assert!(comment.contains(text), "{text} is not in {comment}");
    }
    assert_eq!(pr.checks().last().unwrap().conclusion.as_deref(), Some("success"));
    assert_eq!((world.deploys().len(), world.receipts().len()), (1, 1));
    world.assert_ledger_verifies();
}

#[test]
fn another_commit_with_the_same_source_is_tested_again_and_not_approved_again() {
    let world = World::new(BINARY);
    let (pr, _) = world.ship([PAGE]);
    pr.push([("docs/guide.md", "guide")]);
    assert_eq!(gate_status(&assert_already_released(&pr)), "passed");

    world.commit("main", [("docs/news.md", "news")]);
    pr.force_push([PAGE]);
    assert_eq!(gate_status(&assert_already_released(&pr)), "passed");

    world.commit("main", [("app/other.html", "other")]);
    assert_already_released(&pr);
    pr.update_branch("alice");
    assert_asks(&pr);
}

#[test]
fn an_ignored_file_that_breaks_a_gate_blocks_a_released_pull_request() {
    let world = World::builder(BINARY).file("test.sh", "#!/bin/sh\n[ ! -e docs/broken.md ]\n").build();
    let (pr, _) = world.ship([PAGE]);
    pr.push([("docs/broken.md", "")]);
    let run = pr.run();
    run.plan().assert_reason("gate_failed");
    run.forge_plan(|plan| (plan["outcome"], plan["failure"]) = (json!("already_released"), json!(null)));
    run.record().assert_reason("plan_mismatch").assert_log("`gates.unit` has not passed");
}

#[test]
fn a_gate_that_follows_another_check_is_read_again_on_the_same_commit() {
    let world = World::builder(BINARY).config(&SAMPLE_CONFIG.replace("argv: [./test.sh]", "check: title")).build();
    let pr = world.open_pr([PAGE]);
    let head = pr.head();
    world.github().add_check(&head, "title", Some("success"));
    pr.run().approved().release().assert_outcome("released");
    assert_eq!(gate_status(&assert_already_released(&pr)), "passed");
    world.github().add_check(&head, "title", Some("failure"));
    pr.run().plan().assert_reason("gate_failed");
}

#[test]
fn new_steps_or_gates_ask_again_while_policy_blocks_and_a_freeze_does_not() {
    let world = World::new(BINARY);
    let (pr, _) = world.ship([PAGE]);
    edit_config(&world, "[./deploy.sh]", "[./deploy.sh, --fast]");
    assert_asks(&pr);
    edit_config(&world, "[./test.sh]", "[./test.sh, --all]");
    assert_asks(&pr);
    edit_config(&world, "gates:", "policy: {block: [app]}\ngates:");
    pr.run().plan().assert_reason("policy_blocked");
    edit_config(&world, "    deploy:", "    freeze: [{from: 2020-01-01, until: 2099-01-01}]\n    deploy:");
    assert_already_released(&pr);
}

#[test]
fn a_displaced_release_stays_green_and_a_rerun_deploys_it_again() {
    let world = World::new(BINARY);
    let (pr, _) = world.ship([PAGE]);
    let while_live = assert_already_released(&pr);
    while_live.rerun_all();
    while_live.plan().assert_outcome("already_released");

    world.ship([("app/other.html", "other")]);
    let run = assert_already_released(&pr);
    assert!(pr.comment().contains("no longer live"), "{}", pr.comment());
    run.rerun_all();
    run.approved().release().assert_outcome("released");
    assert_eq!(world.live("sandbox/page.html").as_deref(), Some("page"));
}

#[test]
fn redeploy_asks_although_the_release_is_live() {
    let (pr, _) = World::new(BINARY).ship([PAGE]);
    pr.run().with_input("redeploy", "true").approved().release().assert_outcome("released");
}

#[test]
fn only_the_pull_request_s_own_last_release_onto_the_same_base_counts() {
    let world = World::builder(BINARY).config(&format!("{SAMPLE_CONFIG}release_from: [main, stable]\n")).build();
    world.commit("stable", [("docs/stable.md", "stable")]);
    let (pr, _) = world.ship([PAGE]);
    assert_asks(&world.open_pr([PAGE]));

    pr.push([("app/page.html", "second")]);
    pr.run().approved().release().assert_outcome("released");
    pr.push([PAGE]);
    assert_asks(&pr);

    pr.push([("app/page.html", "second")]);
    assert_already_released(&pr);
    pr.retarget("stable");
    assert_asks(&pr);
}

#[test]
fn a_draft_that_is_marked_ready_asks_only_if_it_was_never_released() {
    let world = World::new(BINARY);
    let pr = world.open_pr_with(NewPull { draft: true, ..NewPull::default() }, [PAGE]);
    pr.run().plan().assert_outcome("checked");
    pr.edit(|pull| pull.draft = false);
    pr.run().approved().release().assert_outcome("released");
    pr.edit(|pull| pull.draft = true);
    pr.run().plan().assert_outcome("checked");
    pr.edit(|pull| pull.draft = false);
    assert_already_released(&pr);
}

#[test]
fn a_release_that_was_restored_away_asks_again() {
    let world = World::new(BINARY);
    let first = world.push_run("main");
    first.approved().release().assert_outcome("released");
    let (pr, _) = world.ship([PAGE]);
    world.restore_run("sandbox", &first.digest()).approved().release().assert_outcome("released");
    assert_asks(&pr);
}

#[test]
fn a_source_that_has_since_failed_asks_again() {
    let world = World::new(BINARY);
    let (pr, _) = world.ship([("app/after-deploy.sh", "[ ! -e __TARGET__/full ]")]);
    std::fs::write(world.target_dir().join("full"), "").unwrap();
    pr.run().with_input("redeploy", "true").approved().release().assert_reason("deploy_failed");
    assert_asks(&pr);
}

#[test]
fn going_back_after_a_failed_deploy_asks_only_if_that_left_work_on_the_target() {
    for (rollback, outcome) in [("previous", "rolled_back"), ("none", "failed")] {
        let config = SAMPLE_CONFIG.replace("    deploy:", &format!("    rollback: {rollback}\n    deploy:"));
        let (pr, _) = World::builder(BINARY).config(&config).build().ship([PAGE]);
        pr.push([("app/after-deploy.sh", "false")]);
        pr.run().approved().release().assert_outcome(outcome);
        pr.push(Commit::new().remove("app/after-deploy.sh"));
        if outcome == "failed" { assert_asks(&pr) } else { drop(assert_already_released(&pr)) }
    }
}

#[test]
fn a_component_that_a_pull_request_gains_or_withdraws_asks_again() {
    let world = World::builder(BINARY).config(&format!("{SAMPLE_CONFIG}{COMPONENTS}")).build();
    let (pr, _) = world.ship([PAGE]);
    pr.push([("api/route", "route")]);
    assert_asks(&pr);
    pr.run().approved().release().assert_outcome("released");
    pr.push(Commit::new().remove("api/route"));
    assert_asks(&pr);
}

#[test]
fn a_rebase_onto_another_component_s_work_asks_only_until_that_is_live() {
    let world = World::builder(BINARY).config(&format!("{SAMPLE_CONFIG}{COMPONENTS}")).build();
    let (pr, _) = world.ship([PAGE]);
    world.commit("main", [("api/route", "route")]);
    pr.update_branch("alice");
    assert_asks(&pr);
    world.push_run("main").approved().release().assert_outcome("released");
    assert_already_released(&pr);
}

#[test]
fn an_event_on_a_closed_pull_request_ends_green_and_leaves_no_trace() {
    let world = World::new(BINARY);
    let pr = world.open_pr([PAGE]);
    pr.close();
    let run = pr.run();
    run.plan().assert_outcome("nothing_to_release").assert_exit(0);
    run.record().assert_outcome("nothing_to_release").assert_exit(0);
    assert!(pr.comments().is_empty() && pr.checks().iter().all(|check| !check.name.starts_with("release-sentinel")));

    pr.edit(|pull| pull.open = true);
    assert_asks(&pr);
}

#[test]
fn a_closed_pull_request_s_run_is_not_green_once_that_is_open_again() {
    let pr = World::new(BINARY).open_pr([PAGE]);
    pr.close();
    let run = pr.run();
    run.plan().assert_exit(0);
    run.job("record").named("Release verdict").run().assert_exit(0);

    pr.edit(|pull| pull.open = true);
    run.rerun_from("record");
    run.job("record").named("Release verdict").run().assert_reason("pull_request_closed").assert_exit(1);
}
