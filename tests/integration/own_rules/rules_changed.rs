//! The next plan in each environment shows how the rules have changed since its live release.

use evals::story::{Merge, SAMPLE_CONFIG, World};
use serde_json::json;

use super::{PAGE, UNIT_GATE, config};
use crate::live::{push, raises, release, sample_with};
use crate::support::BINARY;

const PRODUCTION: &str = "  production: {deploy: [{argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}]}\n";

fn without_gate() -> String {
    sample_with(&[(UNIT_GATE, "")])
}

#[test]
fn each_environment_is_told_until_it_has_had_a_release() {
    let world = World::builder(BINARY).config(&format!("{SAMPLE_CONFIG}{PRODUCTION}")).build();
    world.protect("production", &["rita"]);
    let first = push(&world, [PAGE]);
    assert!(!raises(&first.plan(), "rules_changed"));
    first.approve();
    first.release().assert_outcome("released");
    release(&world.push_run("main").to("production"));
    world.commit("main", config(&format!("{}{PRODUCTION}policy: {{disable: [config_changed]}}\n", without_gate())));

    let pull = world.open_pr([("app/index.html", "third")]);
    let run = pull.run();
    run.plan().assert_log("The difference is in `gates`, `policy`.");
    assert!(pull.comment().contains("\n-  unit: {argv: [./test.sh]}\n"), "{}", pull.comment());
    run.approve();
    run.release().assert_outcome("released");
    pull.merge(Merge::Squash);

    let next = push(&world, [("app/index.html", "fourth")]);
    assert!(!raises(&next.plan(), "rules_changed"));
    assert!(raises(&world.push_run("main").to("production").plan(), "rules_changed"));
}

#[test]
fn a_branch_is_not_told_that_merged_rules_apply_later() {
    let world = World::new(BINARY);
    let first = release(&push(&world, [PAGE]));
    let run = push(&world, config(&without_gate()).file(PAGE.0, "third"));
    let plan = run.plan();
    assert!(raises(&plan, "rules_changed") && !raises(&plan, "config_changed"), "{plan}");
    run.approve();
    run.release().assert_outcome("released");

    let back = world.restore_run("sandbox", &first).plan();
    assert!(!raises(back.assert_outcome("awaiting_approval"), "config_changed"), "{back}");
}

#[test]
fn the_finding_cannot_be_disabled_or_left_out_of_a_plan() {
    let world = World::new(BINARY);
    let disabled = world.open_pr(config(&format!("{SAMPLE_CONFIG}policy: {{disable: [rules_changed]}}\n")));
    disabled.run().plan().assert_outcome("blocked").assert_reason("config_invalid");

    release(&push(&world, [PAGE]));
    world.commit("main", config(&without_gate()));
    let run = world.open_pr([("app/index.html", "third")]).run();
    run.plan();
    run.forge_plan(|plan| plan["findings"] = json!([]));
    run.approve();
    run.release()
        .assert_outcome("refused")
        .assert_reason("plan_mismatch")
        .assert_log("rules are not those of the live");
}

#[test]
fn the_difference_stays_text_and_holds_no_credential() {
    let world = World::new(BINARY);
    release(&push(&world, [PAGE]));
    let token = format!("ghp_{}", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8");
    world.keep_secret(&token);
    world.commit(
        "main",
        config(&format!("{SAMPLE_CONFIG}# ``` @acme/everyone <b> \u{202e} {token}\n").replace('\n', "\r\n")),
    );
    let pull = world.open_pr([("app/index.html", "third")]);
    pull.run().plan().assert_log("in comments, layout or order");
    let comment = pull.comment();
    assert!(
        comment.contains("````diff\n") && comment.contains("\n+# ``` @acme/everyone <b> \\u{202e} ***\n````"),
        "{comment}"
    );
    assert!(!comment.contains("\n-version"), "{comment}");
    world.assert_no_leaks();
}

#[test]
fn rules_that_cannot_be_read_any_more_are_still_reported() {
    let world = World::new(BINARY);
    // The pull request's commit and its base are older than the rules, so only the commit that it names holds those.
    let pull = world.open_pr([PAGE]);
    world.commit("main", config(&without_gate()));
    let run = pull.run();
    run.plan();
    run.forge_plan(|plan| plan["rules_commit"] = json!("1".repeat(40)));
    run.approve();
    run.release().assert_outcome("released");

    world.commit("main", config(SAMPLE_CONFIG));
    let next = world.open_pr([("app/index.html", "third")]).run();
    next.plan().assert_outcome("awaiting_approval").assert_log("can no longer be read");
    next.approve();
    next.release().assert_outcome("released");
}

#[test]
fn a_waiting_plan_outlasts_an_edit_that_does_not_concern_it_but_cannot_hide_one_that_does() {
    let world = World::new(BINARY);
    let first = push(&world, [PAGE]);
    release(&first);
    let live_stamp = first.plan_json()["config"]["sha256"].clone();
    let waiting = world.open_pr([("app/index.html", "third")]).run();
    waiting.approved();
    world.commit("main", config(&format!("{SAMPLE_CONFIG}{PRODUCTION}")));
    waiting.release().assert_outcome("released");

    // This plan claims to be under the live release's copy.
    world.commit("main", config(&without_gate()));
    let forged = world.open_pr([("app/index.html", "fourth")]).run();
    assert!(raises(&forged.plan(), "rules_changed"));
    forged.forge_plan(|plan| {
        plan["findings"].as_array_mut().unwrap().retain(|finding| finding["rule"] != "rules_changed");
        plan["config"]["sha256"] = live_stamp;
    });
    forged.approve();
    forged.release().assert_outcome("refused").assert_log("rules are not those of the live");
}
