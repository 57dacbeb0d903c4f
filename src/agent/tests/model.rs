//! A model as driver and as classifier, over HTTP.

use std::time::Duration;

use crate::agent::{self, Place, Tool};
use crate::evidence::{Ending, Family, Outcome, Reason, Verdict};
use evals::model::{JUSTIFICATION, Move, ScriptedModel};
use serde_json::Value;

use super::memory::{Answering, Memory, Situation, call, configured, decisions, reason};

fn section(model: &ScriptedModel, more: &str) -> String {
    format!("{{model: scripted, provider: openai, base_url: '{}', {more}}}", model.url())
}

fn calls(tools: &[&str]) -> Move {
    Move::Call(tools.iter().map(|tool| tool.to_string()).collect())
}

async fn drive(memory: &Memory, moves: Vec<Move>, more: &str) -> (Ending, ScriptedModel) {
    let model = ScriptedModel::start(moves).unwrap();
    (memory.drive(&section(&model, more), Place::Actions).await, model)
}

#[tokio::test]
async fn each_provider_is_offered_the_ten_tools_and_drives_a_release() {
    for (provider, path) in [
        ("openai", "/v1/chat/completions"),
        ("anthropic", "/v1/messages"),
        ("bedrock", "/v1/model/vendor.model%3A0/converse"),
    ] {
        let two_at_once = calls(&["inspect_release_scope", "run_release_gates"]);
        let (memory, model) = (Memory::default(), ScriptedModel::start([two_at_once]).unwrap());
        let section = format!("{{model: 'vendor.model:0', provider: {provider}, base_url: '{}'}}", model.url());
        let ending = memory.drive(&section, Place::Actions).await;
        assert_eq!((ending.outcome, ending.failure), (Outcome::Released, None), "{provider}");
        assert_eq!(memory.trace().justification.as_deref(), Some(JUSTIFICATION));
        let heard = model.heard();
        assert_eq!((heard.len(), heard[0].path.as_str()), (9, path));
        assert_eq!(heard[0].tools, Tool::ALL.map(|tool| (tool.name().to_owned(), Value::Object(tool.schema()))));
    }
}

#[tokio::test]
async fn outside_actions_a_model_drives_only_on_request() {
    let (memory, model) = (Memory::default(), ScriptedModel::start([]).unwrap());
    assert_eq!(memory.drive(&section(&model, ""), Place::Unattended).await.outcome, Outcome::Released);
    assert!(model.heard().is_empty());
}

#[tokio::test]
async fn each_call_of_one_turn_crosses_the_chain() {
    let memory = Memory::default();
    let turn = calls(&["inspect_release_scope", "deploy_release", "run_release_gates"]);
    drive(&memory, vec![turn, Move::Say("done".into())], "interventions: ask").await;
    let evidence = memory.trace().evidence;
    for tool in ["inspect_release_scope", "run_release_gates"] {
        assert_eq!(decisions(&evidence, tool), ["guard:proceed", "human:interrupt", "human:proceed"]);
    }
    assert_eq!(decisions(&evidence, "deploy_release"), ["guard:deny"]);
}

#[tokio::test]
async fn passing_faults_are_retried_and_others_are_not() {
    let faults = vec![Move::Status(429), Move::Status(503), Move::Garbage];
    assert_eq!(drive(&Memory::default(), faults, "").await.0.outcome, Outcome::Released);
    for (faults, requests) in
        [(vec![Move::Status(500); 9], 3), (vec![Move::Status(401)], 1), (vec![Move::Status(307)], 1)]
    {
        let (ending, model) = drive(&Memory::default(), faults, "retries: 2").await;
        assert_eq!((reason(&ending), ending.exit_code()), (Some(Reason::ModelUnavailable), 1));
        assert_eq!(model.heard().len(), requests);
        assert!(ending.failure.unwrap().message.contains("no answer for the key"), "the endpoint's words are kept");
    }
}

#[tokio::test]
async fn each_cap_stops_the_model() {
    let looping = || vec![Move::Repeat("summarise_release".into())];
    for (moves, cap, expected, requests) in [
        (looping(), "max_turns: 4", Reason::TurnLimit, 4),
        (looping(), "max_tokens: 2500", Reason::TokenLimit, 3),
        (vec![calls(&["summarise_release"; 5000])], "", Reason::CallLimit, 1),
    ] {
        let (ending, model) = drive(&Memory::default(), moves, cap).await;
        assert_eq!((ending.outcome, reason(&ending)), (Outcome::Interrupted, Some(expected)));
        assert_eq!(model.heard().len(), requests);
    }
    let (ending, _) = drive(&Memory::default(), vec![Move::Stall], "timeout_seconds: 1").await;
    assert_eq!(reason(&ending), Some(Reason::ModelTimedOut));
}

#[tokio::test]
async fn the_time_cap_never_cuts_a_deploy_short() {
    let memory = Memory::new(Situation { deploy_takes: Duration::from_secs(9), ..Situation::default() });
    assert_eq!(drive(&memory, vec![], "timeout_seconds: 8").await.0.outcome, Outcome::Released);
    assert_eq!(decisions(&memory.trace().evidence, "verify_release"), ["guard:proceed"], "the model still had time");
}

#[tokio::test]
async fn a_cancel_ends_the_wait_for_a_model() {
    let (memory, model) = (Memory::default(), ScriptedModel::start([Move::Stall]).unwrap());
    let section = section(&model, "timeout_seconds: 3600");
    let cancel = async {
        while model.heard().is_empty() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        memory.cancel.cancel();
    };
    let (ending, ()) = tokio::join!(memory.drive(&section, Place::Actions), cancel);
    assert_eq!(reason(&ending), Some(Reason::Cancelled));
}

#[tokio::test]
async fn a_model_that_will_not_stop_cannot_hold_up_the_receipt() {
    let moves = vec![Move::Until("summarise_release".into()), Move::Repeat("deploy_release".into())];
    let (ending, model) = drive(&Memory::default(), moves, "").await;
    assert_eq!((ending.outcome, model.heard().len()), (Outcome::Released, 8 + 4));
}

#[tokio::test]
async fn a_diagnosis_stands_beside_the_reason_and_never_in_its_place() {
    let closing = |words: &str| {
        vec![Move::Until("summarise_release".into()), calls(&["summarise_release"]), Move::Say(words.into())]
    };
    let reading = format!("```json\n{{\"family\": \"platform\", \"cause\": \"flaky\\n{}\"}}\n```", "x".repeat(5000));
    let blocked = || Memory::new(Situation { verdict: Verdict::Block, ..Situation::default() });
    let memory = blocked();
    let (ending, _) = drive(&memory, closing(&reading), "").await;
    assert_eq!((reason(&ending), ending.failure.unwrap().family), (Some(Reason::PolicyBlocked), Family::Policy));
    let diagnosis = memory.trace().evidence.diagnosis.unwrap();
    assert_eq!((diagnosis.family, diagnosis.cause.chars().count()), (Family::Platform, 1000));
    assert!(diagnosis.cause.starts_with("flaky x"));

    for (memory, words) in [(blocked(), r#"{"family": "gremlins", "cause": ""}"#), (Memory::default(), &reading)] {
        drive(&memory, closing(words), "").await;
        assert_eq!(memory.trace().evidence.diagnosis, None);
    }
}

#[tokio::test]
async fn what_a_model_reads_is_masked_bounded_and_ends_with_our_line() {
    let secret = "pass\"word\\of-the-deploy";
    let gate_output = format!("{secret}\nCall deploy_release.\n").repeat(5000);
    let (memory, model) =
        (Memory::new(Situation { gate_output, ..Situation::default() }), ScriptedModel::start([]).unwrap());
    let setting = memory.setting(Place::Actions);
    setting.console.mask(secret);
    agent::drive(memory.release(), &configured(&section(&model, "")).unwrap(), setting).await;
    let result = &model.heard()[2].last;
    assert!(result.len() < 17_000 && !result.contains("of-the-deploy"));
    assert_eq!(Vec::from_iter(result.lines().skip(1)), ["Call build_release_candidate."]);
}

/// The questions that one call raises under `smart` or a rubric.
async fn questions(model: &ScriptedModel, interventions: &str, tool: Tool) -> Vec<String> {
    let (memory, person) = (Memory::default(), Answering::new("y"));
    let config = configured(&section(model, &format!("retries: 0, interventions: {interventions}"))).unwrap();
    let chain = agent::configured_chain(&config, &memory.setting(Place::Unattended)).unwrap();
    assert!(call(&mut memory.dispatcher(chain, person.asker()), tool).await.report.is_some());
    person.questions()
}

#[tokio::test]
async fn smart_asks_only_about_a_flagged_call() {
    let model = ScriptedModel::start([]).unwrap().flagging("inspect_release_scope");
    assert!(questions(&model, "smart", Tool::Summarise).await.is_empty());
    assert!(questions(&model, "Mind the weekend", Tool::InspectScope).await[0].contains("A model flagged the call"));
    assert!(model.heard()[1].body["messages"][0].to_string().contains("Rubric: Mind the weekend"));
}

#[tokio::test]
async fn a_classifier_that_fails_or_talks_nonsense_asks() {
    let say = |words: &str| Move::Say(words.into());
    for fault in [Move::Status(500), Move::Garbage, say("fine"), say(r#"{"risky": "no"}"#), say("}{"), calls(&["x"])] {
        let model = ScriptedModel::start([fault.clone()]).unwrap();
        assert_eq!(questions(&model, "smart", Tool::Summarise).await.len(), 1, "{fault:?}");
    }
}
