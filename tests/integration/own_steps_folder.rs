//! Changing the folder that the workflow's own deploy steps are given.

use evals::story::{CONFIG_PATH, Commit, Merge, OWN_STEPS_WORKFLOW, SAMPLE_CONFIG, WORKFLOW_PATH, World};

use crate::live::raises;
use crate::own_steps::with_external_step;
use crate::support::BINARY;

const OTHER_WORKFLOW: &str = ".github/workflows/after-merge.yml";

fn config_from(folder: &str) -> String {
    with_external_step(SAMPLE_CONFIG).replace("{external: Publish}", &format!("{{external: Publish, from: {folder}}}"))
}

fn world() -> World {
    World::builder(BINARY).config(&config_from("dist")).file(WORKFLOW_PATH, OWN_STEPS_WORKFLOW).build()
}

/// Gives the steps the whole commit, and has them take `dist` from it.
fn widening() -> Commit {
    let workflow = OWN_STEPS_WORKFLOW.replace(r#"sync "$FILES""#, r#"sync "$FILES/dist""#);
    Commit::new().file(CONFIG_PATH, config_from(".")).file(WORKFLOW_PATH, workflow)
}

#[test]
fn a_wider_folder_is_merged_only_together_with_every_workflow_that_deploys_it() {
    let world = world();
    world.commit("main", [(OTHER_WORKFLOW, OWN_STEPS_WORKFLOW)]);
    let pr = world.open_pr([(CONFIG_PATH, config_from("."))]);
    let alone = pr.run();
    alone.plan().assert_reason("deploy_cannot_run").assert_log("could now publish the other files too");
    alone.record().assert_exit(1);

    pr.push(widening());
    pr.run().plan().assert_reason("deploy_cannot_run").assert_log("does not edit `.github/workflows/after-merge.yml`");

    pr.push([(OTHER_WORKFLOW, format!("{OWN_STEPS_WORKFLOW}# These steps take the whole commit.\n"))]);
    let together = pr.run();
    together.plan().assert_outcome("checked");
    together.record().assert_outcome("checked");
    pr.merge(Merge::Squash);

    let next = world.open_pr([("app/index.html", "next")]).run();
    next.approved().job("release").run_with_own_steps().assert_outcome("released");
    assert!(next.plan_json()["workflows"][0]["deploy"].as_str().unwrap().contains("$FILES/dist"));
}

#[test]
fn a_re_run_from_before_the_edit_does_not_give_the_new_folder_to_the_old_steps() {
    let world = world();
    let pr = world.open_pr([("app/index.html", "waiting")]);
    let earlier = pr.run();
    earlier.plan().assert_outcome("awaiting_approval");
    world.commit("main", widening());

    earlier.rerun_all();
    earlier.plan().assert_reason("deploy_cannot_run").assert_log("were written for `from: dist`");
    pr.update_branch("alice");
    pr.run().plan().assert_outcome("awaiting_approval");
}

#[test]
fn another_folder_that_holds_no_more_needs_no_edit_of_the_steps() {
    let world = world();
    let waiting = world.open_pr([("app/index.html", "waiting")]).run();
    waiting.plan().assert_outcome("awaiting_approval");
    let pr = world.open_pr([(CONFIG_PATH, config_from("app"))]);
    pr.run().plan().assert_outcome("checked");
    pr.merge(Merge::Squash);

    waiting.rerun_all();
    waiting.plan().assert_outcome("awaiting_approval");
}

#[test]
fn an_edit_of_the_workflow_needs_no_approval_only_beside_a_new_folder() {
    let world = world();
    let commented = format!("{}# A comment.\n", config_from("dist"));
    let with_same_folder = world.open_pr(widening().file(CONFIG_PATH, commented));
    with_same_folder.run().plan().assert_outcome("awaiting_approval");
}

#[test]
fn a_new_folder_excuses_no_other_workflow_or_action_from_its_release() {
    let world = world();
    for other in [".github/workflows/nightly.yml", ".github/actions/other/action.yml"] {
        let pr = world.open_pr([(CONFIG_PATH, config_from("app").as_str()), (other, "on: push")]);
        pr.run().plan().assert_outcome("awaiting_approval");
    }
}

#[test]
fn a_local_action_that_deploys_the_folder_is_edited_together_with_it() {
    let command = r#"run: aws s3 sync "$FILES" s3://sandbox.example.com --delete"#;
    let workflow = OWN_STEPS_WORKFLOW.replace(command, "uses: ./.github/actions/publish");
    let action = ".github/actions/publish/action.yml";
    let world = world();
    world.commit("main", [(WORKFLOW_PATH, workflow.as_str()), (action, "name: Publishes all")]);
    let pr = world.open_pr([(CONFIG_PATH, config_from(".").as_str()), (action, "name: Publishes dist")]);
    pr.run().plan().assert_outcome("checked");
}

#[test]
fn a_script_that_the_steps_run_from_the_release_must_be_there_before_anyone_is_asked() {
    let workflow = OWN_STEPS_WORKFLOW.replace(r#"aws s3 sync "$FILES""#, "$FILES/publish.sh");
    let world = world();
    world.commit("main", [(CONFIG_PATH, config_from(".")), (WORKFLOW_PATH, workflow)]);
    let pr = world.open_pr([("app/index.html", "next")]);
    pr.run()
        .plan()
        .assert_reason("deploy_cannot_run")
        .assert_log("runs `./publish.sh`, which is in neither the commit");
    pr.push([("publish.sh", "echo no first line, and so not executable")]);
    pr.run().plan().assert_reason("deploy_cannot_run").assert_log("which is not executable");
    pr.push([("publish.sh", "#!/bin/sh\n")]);
    assert!(raises(pr.run().plan().assert_outcome("awaiting_approval"), "workflow_script_changed"));

    pr.merge(Merge::Squash);
    let leaves_script_alone = world.open_pr([("app/index.html", "later")]).run().plan();
    assert!(!raises(leaves_script_alone.assert_outcome("awaiting_approval"), "workflow_script_changed"));
}
