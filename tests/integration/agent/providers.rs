//! The requests that each kind of endpoint gets, and the answers that it may give.

use evals::model::{Move, Quirk, ScriptedModel};
use serde_json::{Value, json};

use super::project;
use crate::support::Run;

/// Each wire format, as the provider to configure and the quirks that lead to it.
const FORMATS: [(&str, &[Quirk]); 4] =
    [("openai", &[]), ("openai", &[Quirk::RefusesToolsInChat]), ("anthropic", &[]), ("bedrock", &[])];

fn endpoint(quirks: &[Quirk], moves: impl IntoIterator<Item = Move>) -> ScriptedModel {
    ScriptedModel::start(moves).unwrap().with_quirks(quirks)
}

/// Has the model plan a change. Nothing is tried again, so that no fault can hide behind a retry.
fn plan(model: &ScriptedModel, provider: &str, name: &str, more: &str) -> Run {
    let section = format!("{{model: '{name}', provider: {provider}, base_url: '{}', retries: 0, {more}}}", model.url());
    project(&section, "'true'").run(&["agent", "check this", "--json"])
}

#[track_caller]
fn assert_checked(ran: &Run) {
    assert_eq!(ran.exits(0).says("The model says: The release is done.").json()["outcome"], "checked");
}

fn denials(ran: &Run) -> Vec<Value> {
    ran.json()["audit"].as_array().unwrap().iter().filter(|entry| entry["decision"] == "deny").cloned().collect()
}

fn call_with_text(tool: &str, arguments: &str) -> Move {
    Move::CallWithText { tool: tool.into(), arguments: arguments.into() }
}

#[test]
fn a_call_with_empty_arguments_runs() {
    let calls = [("inspect_release_scope", ""), ("run_release_gates", " "), ("build_release_candidate", "null")];
    let model = endpoint(&[], calls.map(|(tool, arguments)| call_with_text(tool, arguments)));
    let ran = plan(&model, "openai", "m", "");
    assert_checked(&ran);
    assert!(denials(&ran).is_empty());
    assert!(model.heard()[3].last.ends_with("Call evaluate_release_policy."));
}

#[test]
fn a_call_whose_arguments_are_not_json_is_denied_and_the_model_is_told_why() {
    let model = endpoint(&[], [call_with_text("inspect_release_scope", "{}{}")]);
    let ran = plan(&model, "openai", "m", "");
    assert_checked(&ran);
    assert_eq!(denials(&ran)[0]["handler"], "schema");
    assert!(model.heard()[1].last.contains("the arguments must be a JSON object"));
}

#[test]
fn a_model_s_name_is_sent_as_written() {
    for (provider, quirks) in FORMATS {
        for name in ["qwen3-max", "mistral-medium", "team::model-high"] {
            let model = endpoint(quirks, [Move::Say("No.".into())]);
            plan(&model, provider, name, "").says("The model says: No.");
            let first = &model.heard()[0];
            if provider == "bedrock" {
                assert_eq!(first.path, format!("/v1/model/{}/converse", name.replace(':', "%3A")));
            } else {
                assert_eq!(first.body["model"], name, "{}", first.path);
            }
            for setting in ["reasoning_effort", "reasoning", "thinking", "output_config"] {
                assert_eq!(first.body.get(setting), None, "{name} at {}", first.path);
            }
        }
    }
}

#[test]
fn a_model_that_refuses_tools_in_chat_is_asked_through_responses_and_nothing_is_stored() {
    // Only the first name shows that it is a reasoning model's. The second is like that of a deployment on Azure.
    for (name, refusals) in [("gpt-5.6", 1), ("release-bot", 2)] {
        let model = endpoint(&[Quirk::WantsMaxCompletionTokens, Quirk::RefusesToolsInChat], []);
        assert_checked(&plan(&model, "openai", name, ""));
        assert_eq!(model.refused(), refusals, "what a refusal showed is remembered");
        for heard in model.heard() {
            assert_eq!((heard.path.as_str(), &heard.body["store"]), ("/v1/responses", &json!(false)));
            assert_eq!(heard.tools.len(), 10);
        }
    }
}

#[test]
fn behind_a_gateway_without_responses_such_a_model_has_its_reasoning_turned_off() {
    let model = endpoint(&[Quirk::WantsMaxCompletionTokens, Quirk::RefusesToolsInChat, Quirk::LacksResponses], []);
    assert_checked(&plan(&model, "openai", "gpt-5.6", ""));
    assert_eq!(model.heard()[0].body["reasoning_effort"], "none");
}

#[test]
fn the_limit_has_the_name_that_the_server_accepts() {
    for (quirk, field) in
        [(Quirk::WantsMaxTokens, "max_tokens"), (Quirk::WantsMaxCompletionTokens, "max_completion_tokens")]
    {
        let model = endpoint(&[quirk], []);
        assert_checked(&plan(&model, "openai", "m", ""));
        assert_eq!(model.heard()[0].body[field], 4096);
    }
}

#[test]
fn signed_thoughts_go_back_as_they_came() {
    for (provider, quirks) in FORMATS {
        let two_at_once = Move::Call(vec!["inspect_release_scope".into(), "run_release_gates".into()]);
        let model = endpoint(quirks, [two_at_once]).with_quirks(&[Quirk::SignsThoughts]);
        assert_checked(&plan(&model, provider, "m", ""));
    }
}

#[test]
fn an_answer_that_is_cut_off_names_the_limit_and_runs_nothing() {
    let limits = ["/max_tokens", "/max_output_tokens", "/max_tokens", "/inferenceConfig/maxTokens"];
    for ((provider, quirks), limit) in FORMATS.into_iter().zip(limits) {
        let model = endpoint(quirks, [Move::CutOff("inspect_release_scope".into())]);
        let ran = plan(&model, provider, "m", "max_answer_tokens: 9000");
        ran.exits(1).says("cut off at 9000 tokens").says("`agent.max_answer_tokens`").never_says("The model called");
        assert_eq!(ran.json()["reason"], "token_limit");
        assert_eq!(model.heard()[0].body.pointer(limit), Some(&json!(9000)));
    }
}

#[test]
fn an_answer_that_the_job_s_budget_cut_off_names_that_budget() {
    let model = endpoint(&[], [Move::CutOff("inspect_release_scope".into())]);
    plan(&model, "openai", "m", "max_tokens: 500").exits(1).says("Raise `agent.max_tokens`");
}

#[test]
fn an_answer_that_a_filter_stopped_says_so() {
    for (provider, quirks) in FORMATS {
        let ran = plan(&endpoint(quirks, [Move::Filtered]), provider, "m", "");
        assert_eq!(ran.exits(1).says("it was stopped by `").json()["reason"], "model_unavailable");
    }
}
