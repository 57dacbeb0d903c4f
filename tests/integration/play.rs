//! `evals/play`, with which a person runs a workflow of their own against the stand-in.

use std::process::Command;

use evals::story::{DEPLOY_TOKEN, SAMPLE_CONFIG, World};
use serde_json::json;

use crate::support::{BINARY, Run, project_path};

#[test]
#[ignore = "needs act, curl and jq"]
fn a_played_workflow_releases_only_with_a_review() {
    let world = World::new(BINARY);
    let pr = world.open_pr([("app/index.html", "second")]);
    let server = world.github().urls.server.clone();
    let play = |reviewer: &str| {
        let mut script = Command::new(project_path("evals/play/workflow"));
        script.envs([("STAND_IN", server.as_str()), ("BINARY", BINARY), ("REVIEWER", reviewer)]);
        script.arg(project_path("examples/workflow.yml")).arg(json!({"on": {"pull_request": pr.number}}).to_string());
        Run::of(script.arg(format!("--secret=DEPLOY_TOKEN={DEPLOY_TOKEN}")))
    };

    play("").exits(1).says("outcome=refused");
    assert!(world.deploys().is_empty());

    play(evals::REVIEWER).exits(0).says("outcome=released");
    assert_eq!(Vec::from_iter(world.deploys().into_iter().map(|deploy| deploy.commit)), [pr.head()]);
    world.assert_ledger_verifies();
}

#[test]
#[ignore = "needs act, curl and jq"]
fn a_played_trusted_workflow_finds_the_plan_that_rules_approve() {
    let mut config: serde_json::Value = serde_yaml::from_str(SAMPLE_CONFIG).unwrap();
    config["environments"]["sandbox"]["approval"] = json!({"by": "rules", "approvers": [evals::REVIEWER]});
    let world = World::builder(BINARY).config(&config.to_string()).build();
    world.admit_only_default_branch("sandbox");
    let pr = world.open_pr([("app/index.html", "second")]);
    let server = world.github().urls.server.clone();
    let play = |file: &str, event: serde_json::Value| {
        let mut script = Command::new(project_path("evals/play/workflow"));
        script.envs([("STAND_IN", server.as_str()), ("BINARY", BINARY), ("REVIEWER", "")]);
        script.arg(project_path("examples/private-repository/.github/workflows").join(file));
        Run::of(script.arg(json!({"on": event}).to_string()).arg(format!("--secret=DEPLOY_TOKEN={DEPLOY_TOKEN}")))
    };

    let planned = play("release.yml", json!({"pull_request": pr.number}));
    planned.exits(1).says("outcome=awaiting_approval");
    let run: u64 = planned.stdout.rsplit_once("This was run ").unwrap().1.trim().trim_end_matches('.').parse().unwrap();

    play("approve.yml", json!({"workflow_run": run})).exits(0).says("outcome=released");
    assert_eq!(world.deploys().len(), 1);
}
