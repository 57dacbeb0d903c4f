//! `release-sentinel agent`, and the `agent:` section under the other local commands.

mod providers;

use evals::model::{Move, ScriptedModel};

use crate::support::{MINIMAL_CONFIG, Run, Scratch};

const KEY: &str = "model-key-91c4e07ab2";

fn project(section: &str, gate: &str) -> Scratch {
    let config = format!("{MINIMAL_CONFIG}gates: {{unit: {{argv: [{gate}]}}}}\nagent: {section}\n");
    let scratch = Scratch::on_branch(&config, |_| {});
    scratch.write("page", "text").commit("Add a page");
    scratch
}

fn ask(model: &ScriptedModel, provider: &str, gate: &str, key: &str) -> Run {
    let section = format!("{{model: m, provider: {provider}, base_url: '{}', key_secret: MODEL_KEY}}", model.url());
    Run::of(project(&section, gate).sentinel(&["agent", "ship this to sandbox", "--json"]).env("MODEL_KEY", key))
}

#[test]
fn a_model_plans_on_request_and_cannot_get_a_grant() {
    for provider in ["openai", "anthropic", "bedrock"] {
        let greedy = Move::Call(["consume_human_grant", "deploy_release"].map(String::from).into());
        let model = ScriptedModel::start([Move::Until("summarise_release".into()), greedy]).unwrap();
        let ran = ask(&model, provider, "'true'", KEY);
        let plan = ran.exits(0).says("The model says: The release is done.").never_says(KEY).json();
        assert_eq!(plan["outcome"], "checked");
        assert_eq!(plan["audit"].as_array().unwrap().iter().filter(|entry| entry["decision"] == "deny").count(), 2);
        let first = &model.heard()[0];
        assert!(first.key == KEY && first.last.starts_with("ship this to sandbox"), "{first:?}");
    }
}

#[test]
fn a_failure_keeps_its_reason_and_gains_a_diagnosis() {
    let plan = ask(&ScriptedModel::start([]).unwrap(), "openai", "'false'", KEY).exits(1).json();
    assert_eq!(plan["reason"], "gate_failed");
    assert_eq!(plan["diagnosis"]["cause"], "The change is at fault.");
}

#[test]
fn the_key_is_masked_in_whatever_the_endpoint_says() {
    let calls_it = Move::Call(vec![KEY.into()]);
    let model = ScriptedModel::start([calls_it, Move::Status(401)]).unwrap();
    ask(&model, "openai", "'true'", KEY).exits(1).says("no answer for the key ***").never_says(KEY);
}

#[test]
fn without_a_key_or_a_model_it_says_what_to_set() {
    let model = ScriptedModel::start([]).unwrap();
    ask(&model, "openai", "'true'", "").exits(2).says("model_key_missing").says("MODEL_KEY");
    assert!(model.heard().is_empty());
    project("{}", "'true'").run(&["agent", "ship it"]).exits(2).says("Set `agent.model`");
}

#[test]
fn ask_never_waits_on_standard_input_that_is_no_terminal() {
    let scratch = project("{interventions: ask}", "'true'");
    let (input, _kept_open) = std::io::pipe().unwrap();
    Run::of(scratch.sentinel(&["plan"]).stdin(input)).exits(1).says("no terminal at which to ask");
}

#[test]
fn validate_reads_the_policies() {
    let scratch = project("{interventions: p.cedar}", "'true'");
    scratch.run(&["validate"]).exits(2).says("p.cedar");
    scratch.write("p.cedar", r#"permit(principal, action == Action::"deploy", resource);"#);
    scratch.run(&["validate"]).exits(2).says("unrecognized action");
    scratch.write("p.cedar", "permit(principal, action, resource);").run(&["validate"]).exits(0);
}

#[test]
fn a_model_drives_the_demo_and_only_a_person_approves_it() {
    let (scratch, model) = (Scratch::new(), ScriptedModel::start([]).unwrap());
    let demo = |folder: &str, more: &[&str]| {
        let mut command = scratch.sentinel(&["demo", "--json", "--model", "m", "--base-url", &model.url(), "--dir"]);
        Run::of(command.arg(scratch.outside(folder)).args(more))
    };
    assert_eq!(demo("approved", &["--approve"]).says("The model called deploy_release").json()["outcome"], "released");
    assert_eq!(demo("unanswered", &[]).never_says("deploy_release").exits(1).json()["family"], "approval");
}
