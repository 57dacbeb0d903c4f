//! The workflow of `examples/after-merge.yml`, played job by job as its own conditions and inputs say.

use std::collections::BTreeMap;

use evals::github::Trigger;
use evals::story::{CONFIG_PATH, Commit, Merge, Run, SAMPLE_CONFIG, World};
use serde_yaml::Value;

use crate::support::{BINARY, project_path};

const PRODUCTION: &str = "  production:
    requires: sandbox
    deploy: [{argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}]
";
const DEPENDABOT: &str = "dependabot[bot]";

fn world() -> World {
    let world = World::builder(BINARY).config(&format!("{SAMPLE_CONFIG}{PRODUCTION}")).build();
    world.protect("production", &["rita"]);
    world
}

/// The `needs` context: each value by its expression, such as `needs.plan.result`.
type Needs = BTreeMap<String, String>;

/// Evaluates a job's `if`. Without a status function, GitHub also demands that every earlier job has succeeded.
fn starts(job: &Value, needs: &Needs) -> bool {
    let condition = job["if"].as_str().unwrap_or("always()").trim_start_matches("${{").trim_end_matches("}}");
    let holds = |term: &str| match term.trim().split_once(" == ") {
        Some((name, wanted)) => needs.get(name).is_some_and(|value| value == wanted.trim_matches('\'')),
        None => ["always()", "!cancelled()"].contains(&term.trim()),
    };
    let all_succeeded = needs.iter().all(|(name, value)| !name.ends_with(".result") || value == "success");
    condition.split("&&").all(holds) && (condition.contains("()") || all_succeeded)
}

/// Plays a run, in which `review` answers each request for approval. Returns `ENVIRONMENT STEP OUTCOME` for each job.
fn play(run: &Run, inputs: &[(&str, &str)], review: impl Fn(&Run)) -> Vec<String> {
    let file = std::fs::read(project_path("examples/after-merge.yml")).unwrap();
    let workflow: Value = serde_yaml::from_slice(&file).unwrap();
    let runs = BTreeMap::from(["sandbox", "production"].map(|environment| (environment, run.to(environment))));
    for (name, typed) in inputs {
        run.edit(|run| run.payload["inputs"][*name] = (*typed).into());
    }
    let mut needs = Needs::new();
    let mut played = Vec::new();
    for (key, job) in workflow["jobs"].as_mapping().unwrap() {
        let key = key.as_str().unwrap();
        if !starts(job, &needs) {
            needs.insert(format!("needs.{key}.result"), "skipped".into());
            continue;
        }
        let mut steps = job["steps"].as_sequence().unwrap().iter().map(|step| &step["with"]);
        let with = steps.find(|with| with["step"].is_string()).unwrap();
        let [step, environment] = ["step", "environment"].map(|name| with[name].as_str().unwrap());
        let run = &runs[environment];
        let mut action = run.job(step).in_environment(job["environment"]["name"].as_str());
        for (name, expression) in with.as_mapping().unwrap() {
            let written = expression.as_str().unwrap().strip_prefix("${{ ").and_then(|rest| rest.strip_suffix(" }}"));
            let Some(expression) = written else { continue };
            let given = inputs.iter().find(|(input, _)| expression == format!("inputs.{input}")).map(|(_, text)| *text);
            let value = given.or(needs.get(expression).map(String::as_str));
            action = action.input(name.as_str().unwrap(), value.unwrap_or_default());
        }
        if step == "release" {
            review(run);
        }
        let report = action.run();
        let result = if report.exit == Some(0) { "success" } else { "failure" };
        needs.insert(format!("needs.{key}.result"), result.into());
        for output in ["outcome", "digest"] {
            needs.insert(format!("needs.{key}.outputs.{output}"), report.output(output).into());
        }
        played.push(format!("{environment} {step} {}", report.output("outcome")));
    }
    played
}

fn released(environment: &str) -> Vec<String> {
    ["plan awaiting_approval", "release released", "record released"].map(|job| format!("{environment} {job}")).into()
}

fn ended(environment: &str, outcome: &str) -> Vec<String> {
    ["plan", "record"].map(|step| format!("{environment} {step} {outcome}")).into()
}

#[test]
fn a_merge_that_sandbox_already_has_is_promoted_and_a_hotfix_passes_the_freeze() {
    let world = world();
    world.ship([("app/index.html", "second")]).0.merge(Merge::Squash);
    let promoted = [ended("sandbox", "nothing_to_release"), released("production")].concat();
    assert_eq!(play(&world.push_run("main"), &[], Run::approve), promoted);
    assert_eq!(world.live("production/build").unwrap(), world.live("sandbox/build").unwrap());

    let freeze = "    freeze: [{from: Mon, until: Sun, overridable: true}]\n";
    world.commit("main", [(CONFIG_PATH, format!("{SAMPLE_CONFIG}{PRODUCTION}{freeze}"))]);
    world.ship([("app/index.html", "hotfix")]).0.merge(Merge::Squash);
    let held = [ended("sandbox", "nothing_to_release"), ended("production", "blocked")].concat();
    assert_eq!(play(&world.push_run("main"), &[], Run::approve), held);

    let read_and_approve = |run: &Run| {
        let summary = world.checks(&run.head()).pop().unwrap().summary.unwrap();
        let after_heading = summary.split("\n\n").nth(1).unwrap();
        assert!(after_heading.contains("The reason given: Checkout is down"), "{summary}");
        run.approve();
    };
    assert_eq!(play(&world.dispatch_run("main"), &[("override", "Checkout is down")], read_and_approve), promoted);
    assert_eq!(world.live("production/index.html").unwrap(), "hotfix");
    let shown = String::from_utf8(world.ledger(&["show"]).stdout).unwrap();
    assert!(shown.contains("Override      Checkout is down"), "{shown}");
    world.assert_ledger_verifies();
}

#[test]
fn dependabot_s_merge_goes_through_both_environments_in_one_run_and_can_be_redeployed() {
    let world = world();
    let pr = world.open_pr(Commit::from([("app/index.html", "bumped")]).by(DEPENDABOT));
    pr.run().plan().assert_outcome("checked");
    pr.merge_as("alice", Merge::Squash);

    // A push of Dependabot's own gets no secrets, so it asks nobody.
    let own_push = world.start(&Trigger::Push("main".into()), Some(DEPENDABOT));
    assert_eq!(
        play(&own_push, &[], Run::approve),
        [ended("sandbox", "checked"), ended("production", "checked")].concat()
    );

    let both = [released("sandbox"), released("production")].concat();
    assert_eq!(play(&world.push_run("main"), &[], Run::approve), both);
    assert_eq!(world.live("production/index.html").unwrap(), "bumped");
    let first_build = world.live("sandbox/build");
    assert_eq!(world.live("production/build"), first_build);

    assert_eq!(play(&world.dispatch_run("main"), &[("redeploy", "true")], Run::approve), both);
    assert_ne!(world.live("sandbox/build"), first_build);
    assert_eq!(world.live("production/build"), world.live("sandbox/build"));
    world.assert_ledger_verifies();
}

#[test]
fn a_review_of_one_environment_decides_nothing_for_the_other() {
    let world = world();
    let rejected = play(&world.push_run("main"), &[], |run| run.reject("Not today."));
    assert_eq!(rejected, ["sandbox plan awaiting_approval", "sandbox release rejected", "sandbox record rejected"]);

    let approve_sandbox_only = |run: &Run| run.to("sandbox").approve();
    let played = play(&world.push_run("main"), &[], approve_sandbox_only);
    assert_eq!(played[..3], released("sandbox"));
    assert_eq!(played[4..], ["production release refused", "production record refused"]);
    assert_eq!(world.receipts().last().unwrap()["failure"]["reason"], "approval_missing");
    assert_eq!(world.live("production/index.html"), None);
}
