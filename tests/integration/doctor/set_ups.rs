//! Each kind of set-up, as `init` writes it and as people get it wrong.

use std::fs;

use evals::github::Rule;
use evals::story::{Environment, WORKFLOW_PATH, World};

use super::{assert_finds, well_set_up, workflow};
use crate::support::{CONFIG_PATH, Scratch, project_path};

const APPROVE: &str = ".github/workflows/approve.yml";
const TEARDOWN: &str = ".github/workflows/teardown.yml";
const APPROVERS: [&str; 4] = ["--approver", "rita", "--approver", "@ravi"];

fn read(path: &str) -> String {
    fs::read_to_string(project_path(path)).unwrap()
}

/// Runs `init`, and merges what it wrote in a repository whose one GitHub environment admits only `main`.
fn initialised(options: &[&str], environment: &str) -> (Scratch, World) {
    let repo = Scratch::new();
    let summary = repo.run(&[&["init", "--json"], options, &APPROVERS].concat()).exits(0).json();
    let world = well_set_up(&workflow());
    for path in summary["written"].as_array().unwrap().iter().map(|path| path.as_str().unwrap()) {
        world.commit("main", [(path, repo.read(path))]);
    }
    world.github().environments.clear();
    admit(&world, environment, Some(vec!["main".into()]));
    let protection = Rule { branch: "main".into(), kind: "pull_request".into(), parameters: None, terse: false };
    world.github().rules.push(protection);
    (repo, world)
}

fn admit(world: &World, environment: &str, branch_policies: Option<Vec<String>>) {
    world.github().set_environment(Environment { branch_policies, ..Environment::new(environment, &[]) });
}

/// Edits a file in one way after another, and expects each edit to be found.
#[track_caller]
fn assert_each_is_found(world: &World, path: &str, text: &str, edits: &[(&str, &str, &[&str])]) {
    for (from, to, expected) in edits {
        assert!(text.contains(from), "{from}");
        world.commit("main", [(path, text.replace(from, to))]);
        assert_finds(world, i32::from(expected.iter().any(|found| found.ends_with("problem"))), expected);
    }
    world.commit("main", [(path, text.to_owned())]);
}

#[test]
fn the_comment_set_up_is_ready_and_each_break_is_named() {
    let (repo, world) = initialised(&["--approval", "comment"], "sandbox");
    assert_eq!(repo.read(APPROVE), read("examples/private-repository/.github/workflows/approve.yml"));
    assert!(read("examples/private-repository/.github/workflows/release.yml").ends_with(&repo.read(WORKFLOW_PATH)));
    assert_finds(&world, 0, &[]);
    assert_each_is_found(
        &world,
        APPROVE,
        &repo.read(APPROVE),
        &[
            ("issue_comment:", "issues:", &["trusted_workflow problem"]),
            ("actions: write", "actions: read", &["permissions problem"]),
            ("    name: Resume\n", "    environment: sandbox\n", &["resume_job warning"]),
        ],
    );
    assert_each_is_found(
        &world,
        CONFIG_PATH,
        &repo.read(CONFIG_PATH),
        &[
            ("by: comment", "by: comment, workflows: [other.yml]", &["trusted_workflow problem"]),
            ("name: Placeholder", "secrets: [KEY]", &["secrets problem"]),
        ],
    );
    world.github().readers.push("rita".into());
    assert_finds(&world, 0, &["approvers warning"]);
    world.github().readers.push("ravi".into());
    admit(&world, "sandbox", Some(vec!["main".into(), "*".into()]));
    assert_finds(&world, 1, &["boundary problem", "approvers problem"]);
}

#[test]
fn a_boundary_is_of_little_use_while_anyone_can_push_to_the_default_branch() {
    let (_, world) = initialised(&["--approval", "comment"], "sandbox");
    world.github().rules.retain(|rule| rule.branch != "main");
    assert_finds(&world, 0, &["boundary warning"]);
}

#[test]
fn on_github_free_a_private_repository_must_accept_having_no_boundary() {
    let (repo, world) = initialised(&["--approval", "comment", "--allow-unprotected"], "sandbox");
    world.github().environments.clear();
    world.github().is_on_free_plan = true;
    assert_finds(&world, 0, &["boundary warning", "ledger warning"]);
    world.commit("main", [(CONFIG_PATH, repo.read(CONFIG_PATH).replace(", allow_unprotected: true", ""))]);
    assert_finds(&world, 1, &["boundary problem", "ledger warning", "github_plan problem"]);
}

#[test]
fn rules_need_a_run_that_releases() {
    let (repo, world) = initialised(&["--approval", "rules"], "sandbox");
    assert_finds(&world, 0, &[]);
    assert_each_is_found(
        &world,
        APPROVE,
        &repo.read(APPROVE),
        &[("  workflow_run:", "  other:", &["trusted_workflow problem"])],
    );

    let (repo, world) = initialised(&["--approval", "rules", "--allow-unprotected", "--previews"], "preview");
    assert_finds(&world, 0, &[]);
    assert_each_is_found(
        &world,
        WORKFLOW_PATH,
        &repo.read(WORKFLOW_PATH),
        &[("'approved'", "'awaiting_approval'", &["trusted_workflow problem"])],
    );
    assert_each_is_found(
        &world,
        TEARDOWN,
        &repo.read(TEARDOWN),
        &[("step: teardown", "step: other", &["teardown problem"]), ("  schedule:", "  other:", &["teardown warning"])],
    );
}

#[test]
fn init_prints_the_commands_of_its_set_up_and_adds_the_workflows_that_are_missing() {
    let repo = Scratch::new();
    repo.run(&["init", "--allow-unprotected"]).exits(2).says("--approval comment");
    repo.run(&["init", "--approval", "comment", "--approver", "acme/ops"]).exits(2).says("team");
    assert!(!repo.path().join(".github").exists());
    repo.write(WORKFLOW_PATH, "name: Mine");
    let first = repo.run(&["init", "--approval", "comment"]);
    first.exits(0).says("deployment-branch-policies").says("replace REVIEWER").never_says("prevent_self_review");
    assert!(repo.read(CONFIG_PATH).contains("workflows: [release-sentinel.yml]"));
    repo.run(&["init", "--previews"]).exits(2).says("changes no file");
    fs::remove_file(repo.path().join(APPROVE)).unwrap();
    assert_eq!(repo.run(&["init", "--json"]).exits(0).json()["written"], serde_json::json!([APPROVE]));
}

#[test]
fn the_workflow_s_own_steps_must_lie_between_begin_and_finish() {
    let example = read("examples/own-deploy-steps.yml");
    let world = well_set_up(&example);
    world.commit("main", [(CONFIG_PATH, "version: 1\nenvironments: {sandbox: {deploy: [{external: Publish}]}}")]);
    assert_finds(&world, 0, &[]);
    let before_begin = |step: &str| format!("      - {step}\n      - id: begin\n");
    assert_each_is_found(
        &world,
        WORKFLOW_PATH,
        &example,
        &[
            ("step: finish", "step: other", &["own_steps problem"]),
            ("step: begin", "step: other", &["own_steps problem", "own_steps problem", "workflow problem"]),
            ("      - id: begin\n", &before_begin("uses: acme/site-deploy@v1"), &["own_steps problem"]),
            ("      - id: begin\n", &before_begin("run: upload ${{ secrets.KEY }}"), &["own_steps warning"]),
            ("      - id: begin\n", &before_begin("uses: actions/setup-node@v6"), &[]),
            (
                "      - id: begin\n",
                &before_begin("{uses: docker/login-action@v4, with: {password: '${{ secrets.KEY }}'}}"),
                &[],
            ),
        ],
    );
    world.commit("main", [(WORKFLOW_PATH, workflow())]);
    assert_finds(&world, 1, &["own_steps problem"]);
}

#[test]
fn the_job_that_makes_an_artifact_must_check_out_the_head() {
    let job = "  app:
    steps:
      - {uses: actions/checkout@v6, with: {ref: '${{ github.event.pull_request.head.sha }}'}}
      - {uses: actions/upload-artifact@v7, with: {name: 'app-${{ matrix.os }}', include-hidden-files: true}}
";
    let workflow = workflow() + job;
    let world = well_set_up(&workflow);
    let config = "version: 1
builds: {app: {artifact: app-macos, outputs: [dist]}}
environments: {sandbox: {deploy: [{argv: [./deploy]}]}}";
    world.commit("main", [(CONFIG_PATH, config)]);
    assert_finds(&world, 0, &[]);
    assert_each_is_found(&world, WORKFLOW_PATH, &workflow, &[("{ref: ", "{other: ", &["artifact_checkout problem"])]);
    let default_upload = (", include-hidden-files: true", "", &["artifact_upload problem"][..]);
    assert_each_is_found(&world, WORKFLOW_PATH, &workflow, &[default_upload]);

    // The plan job may make the artifact itself, before its own step.
    let plan_step = "      - id: plan\n";
    let builds_first = format!(
        "      - uses: actions/checkout@v6\n      - {{uses: actions/upload-artifact@v7, with: {{name: app-macos, archive: false}}}}\n{plan_step}"
    );
    assert_each_is_found(
        &world,
        WORKFLOW_PATH,
        &workflow,
        &[(plan_step, &builds_first, &["artifact_checkout problem"])],
    );
}

#[test]
fn a_plan_job_s_own_upload_and_cache_steps_are_weighed_against_the_plan_action() {
    let upload = "      - uses: actions/upload-artifact@v7
        with: {name: 'handover-${{ steps.plan.outputs.short-digest }}', path: release-handover}
";
    let inputs = "with: {step: plan, environment: sandbox}\n";
    let by_hand = workflow().replace("/plan@v1", "@v1").replace(inputs, &format!("{inputs}{upload}"));
    let world = well_set_up(&by_hand);
    assert_finds(&world, 0, &[]);
    let plan_step = "      - id: plan\n";
    let caching = |path: &str| format!("      - {{uses: actions/cache@v5, with: {{path: {path}}}}}\n{plan_step}");
    assert_each_is_found(
        &world,
        WORKFLOW_PATH,
        &by_hand,
        &[
            (
                "sentinel@v1\n        with: {step: plan",
                "sentinel/plan@v1\n        with: {step: plan",
                &["handover_upload problem"],
            ),
            ("OWNER/release-sentinel@v1", "acme/plan@v1", &[]),
            (plan_step, &caching(".sentinel-cache"), &["cache_step warning"]),
            (plan_step, &caching("tools"), &[]),
        ],
    );
}
