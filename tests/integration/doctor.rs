//! `doctor` against the stand-in.

mod set_ups;

use evals::story::{Environment, Rule, WORKFLOW_PATH, World};
use serde_json::Value;

use crate::support::{BINARY, project_path};

fn workflow() -> String {
    std::fs::read_to_string(project_path("examples/workflow.yml")).unwrap()
}

fn well_set_up(workflow: &str) -> World {
    let world = World::builder(BINARY).file(WORKFLOW_PATH, workflow).build();
    world.github().set_environment(sandbox());
    world.github().rules =
        vec![Rule::new("sentinel/ledger", "deletion"), Rule::new("sentinel/ledger", "non_fast_forward")];
    world
}

fn sandbox() -> Environment {
    Environment { prevent_self_review: true, ..Environment::new("sandbox", &["rita", "ravi"]) }
}

/// The exit code, and `check status` for each that is not ok. Each of those must come with a fix.
fn doctor(world: &World, with_token: bool) -> (i32, Vec<String>) {
    let mut command = world.command(&world.clone_repository());
    command.args(["doctor", "--json", "--repository", "acme/shop"]).env("GITHUB_API_URL", world.github().urls.api());
    if with_token {
        command.env("GH_TOKEN", world.github().user_token("acme"));
    }
    let output = command.output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let flagged = report["checks"].as_array().unwrap().iter().filter(|check| check["status"] != "ok");
    let flagged = flagged.inspect(|check| assert!(check["fix"].is_string(), "{check}"));
    let name = |check: &Value| format!("{} {}", check["check"].as_str().unwrap(), check["status"].as_str().unwrap());
    (output.status.code().unwrap(), flagged.map(name).collect())
}

#[track_caller]
fn assert_finds(world: &World, exit: i32, expected: &[&str]) {
    let (code, flagged) = doctor(world, true);
    assert_eq!((code, flagged), (exit, expected.iter().map(ToString::to_string).collect()));
}

#[test]
fn the_documented_set_up_is_ready() {
    assert_finds(&well_set_up(&workflow()), 0, &[]);
}

#[test]
fn a_missing_job_and_a_store_that_cannot_be_written_are_named() {
    let without_record = workflow().split("\n  record:").next().unwrap().to_owned();
    assert_finds(&well_set_up(&without_record), 1, &["workflow problem"]);
    assert_finds(&well_set_up(&workflow().replace("packages: write", "packages: read")), 0, &["permissions warning"]);
}

#[test]
fn the_secrets_of_changes_steps_must_be_read_only_and_reach_the_plan_job() {
    let example = |path: &str| std::fs::read_to_string(project_path("examples/terraform").join(path)).unwrap();
    let config = (crate::support::CONFIG_PATH, example(crate::support::CONFIG_PATH));
    let workflow = example(".github/workflows/release.yml");
    let world = well_set_up(&workflow);
    world.commit("main", [config]);
    assert_finds(&world, 0, &["changes_secrets warning"]);
    world.commit("main", [(WORKFLOW_PATH, workflow.replacen("STATE_READ_PASSWORD:", "OTHER:", 1))]);
    assert_finds(&world, 1, &["secrets problem", "changes_secrets warning"]);
}

#[test]
fn without_a_token_github_is_unknown_and_that_is_no_pass() {
    assert_eq!(doctor(&well_set_up(&workflow()), false), (1, vec!["github unknown".to_owned()]));
}

#[test]
fn each_weak_environment_setting_is_named() {
    let world = well_set_up(&workflow());
    let with = |environment| world.github().set_environment(environment);
    with(Environment { prevent_self_review: false, can_admins_bypass: true, ..sandbox() });
    assert_finds(&world, 0, &["self_review warning", "admin_bypass warning"]);
    with(Environment { protected_branches: true, ..sandbox() });
    assert_finds(&world, 1, &["branch_policy problem"]);
    with(Environment { branch_policies: Some(vec!["main".into(), "*".into()]), ..sandbox() });
    assert_finds(&world, 1, &["branch_policy problem"]);
    with(Environment { branch_policies: Some(vec!["refs/pull/*/merge".into()]), ..sandbox() });
    assert_finds(&world, 0, &[]);
    world.github().environments.clear();
    world.github().private = true;
    assert_finds(&world, 1, &["reviewers problem", "github_plan problem"]);
}

#[test]
fn the_ledger_must_be_protected_and_writable() {
    let world = well_set_up(&workflow());
    world.github().rules.pop();
    assert_finds(&world, 0, &["ledger warning"]);
    world.github().rules.push(Rule::new("sentinel/ledger", "update"));
    assert_finds(&world, 1, &["ledger problem"]);
}

#[test]
fn the_workflow_s_permissions_and_environment_are_checked() {
    let weakened = workflow().replacen("checks: write", "checks: read", 1).replace("name: sandbox", "name: other");
    assert_finds(&well_set_up(&weakened), 1, &["permissions problem", "release_job problem"]);
    assert_finds(&well_set_up(&workflow().replace("DEPLOY_TOKEN:", "OTHER:")), 1, &["secrets problem"]);
    assert_finds(&well_set_up("on: push\njobs: {}\n"), 1, &["workflow problem"]);
}

#[test]
fn the_release_step_must_be_given_a_private_submodule_s_token() {
    let world = well_set_up(&workflow());
    let credentials = "checkout: {credentials: {git.example/theme: {password_secret: THEME_TOKEN}}}\n";
    world.commit("main", [(evals::story::CONFIG_PATH, format!("{}{credentials}", evals::story::SAMPLE_CONFIG))]);
    assert_finds(&world, 1, &["secrets problem"]);
}
