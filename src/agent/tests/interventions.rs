//! How the five decisions merge, and who answers a question.

use std::sync::{Arc, Mutex};

use crate::agent::Ruling::{Deny, Guide, Interrupt, Proceed, Transform};
use crate::agent::{Asker, Call, Chain, Dispatcher, Driver, Handler, Place, Reply, Ruling, Tool, drivers};
use crate::evidence::{Outcome, Reason, Verdict};
use crate::step::Console;
use async_trait::async_trait;
use serde_json::json;

use super::memory::{Answering, Memory, Situation, advance_to, call, decisions, reason};

type Rule = fn(&Call) -> anyhow::Result<Ruling>;

/// Rules on one tool, keeping the calls of it that it sees, and lets the others pass.
#[derive(Clone)]
struct Judge(&'static str, Tool, Rule, Arc<Mutex<Vec<Call>>>);

#[async_trait]
impl Handler for Judge {
    fn name(&self) -> &str {
        self.0
    }

    async fn judge(&self, call: &Call) -> anyhow::Result<Ruling> {
        if call.tool != self.1 {
            return Ok(Proceed);
        }
        self.3.lock().unwrap().push(call.clone());
        self.2(call)
    }
}

const PROCEED: Rule = |_| Ok(Proceed);
const DENY: Rule = |_| Ok(Deny("not today".into()));
const GUIDE: Rule = |_| Ok(Guide("say more".into()));
const INTERRUPT: Rule = |_| Ok(Interrupt("Sure?".into()));
const TRANSFORM: Rule = |call| Ok(Transform(json!({"justification": call.justification.clone().unwrap() + " +edit"})));

/// Handlers A, B and C in front of a release that is about to ask for approval.
struct Scene {
    memory: Memory,
    person: Answering,
    judges: Vec<Judge>,
    dispatcher: Dispatcher,
}

impl Scene {
    async fn new(rules: &[Rule], answer: &'static str) -> Self {
        let named = ["A", "B", "C"].into_iter().zip(rules);
        let judges =
            Vec::from_iter(named.map(|(name, rule)| Judge(name, Tool::RequestApproval, *rule, Arc::default())));
        let chain = judges.iter().cloned().try_fold(Chain::default(), Chain::with).unwrap();
        let (memory, person) = (Memory::default(), Answering::new(answer));
        let mut dispatcher = memory.dispatcher(chain, person.asker());
        advance_to(&mut dispatcher, Tool::RequestApproval).await;
        Self { memory, person, judges, dispatcher }
    }

    async fn play(rules: &[Rule], answer: &'static str) -> (Self, Reply) {
        let mut scene = Self::new(rules, answer).await;
        let reply = call(&mut scene.dispatcher, Tool::RequestApproval).await;
        (scene, reply)
    }

    fn ran(&self) -> bool {
        self.memory.count("seal") > 0
    }

    fn seen_by(&self, judge: usize) -> Vec<Call> {
        self.judges[judge].3.lock().unwrap().clone()
    }

    fn audit(&self) -> Vec<String> {
        decisions(self.dispatcher.evidence(), "request_human_approval")
    }
}

#[tokio::test]
async fn a_denial_ends_the_pass_and_the_driver_gets_another_turn() {
    let (mut scene, reply) = Scene::play(&[DENY, PROCEED], "").await;
    assert_eq!(
        reply.to_string(),
        "The tool did not run.\nDenied by A: not today\nCall request_human_approval with a justification."
    );
    assert!(!scene.ran() && scene.seen_by(1).is_empty());
    assert_eq!(scene.audit(), ["guard:proceed", "A:deny"]);
    assert!(call(&mut scene.dispatcher, Tool::Summarise).await.report.is_some());
}

#[tokio::test]
async fn guides_accumulate_and_keep_the_tool_from_running() {
    let (scene, reply) = Scene::play(&[GUIDE, PROCEED, |_| Ok(Guide("name the risk".into()))], "").await;
    assert_eq!(reply.notes, ["Guidance from A: say more", "Guidance from C: name the risk"]);
    assert!(!scene.ran());
    assert_eq!(scene.audit(), ["guard:proceed", "A:guide", "B:proceed", "C:guide"]);
}

#[tokio::test]
async fn a_guide_reaches_the_driver_with_the_result_when_a_higher_decision_runs_the_call() {
    for higher in [TRANSFORM, INTERRUPT] {
        let (scene, reply) = Scene::play(&[GUIDE, higher], "y").await;
        assert!(scene.ran() && reply.report.is_some());
        assert_eq!(reply.notes, ["Guidance from A: say more"]);
    }
}

#[tokio::test]
async fn after_a_guide_or_a_transform_only_the_denial_is_told() {
    for first in [GUIDE, TRANSFORM] {
        let (scene, reply) = Scene::play(&[first, DENY], "").await;
        assert_eq!(reply.notes, ["Denied by B: not today"]);
        assert!(!scene.ran());
    }
}

#[tokio::test]
async fn later_handlers_and_the_tool_see_an_edit() {
    let (scene, _) = Scene::play(&[TRANSFORM, PROCEED], "").await;
    assert_eq!(scene.seen_by(1)[0].justification.as_deref(), Some("safe +edit"));
    assert_eq!(scene.memory.trace().justification.as_deref(), Some("safe +edit"));
}

#[tokio::test]
async fn an_edit_must_fit_the_schema() {
    let (scene, reply) = Scene::play(&[|_| Ok(Transform(json!({"environment": "production"})))], "").await;
    assert!(!scene.ran() && reply.notes[0].contains("does not fit the schema"), "{reply}");
}

#[tokio::test]
async fn nobody_is_asked_about_a_call_that_is_then_denied() {
    let (scene, _) = Scene::play(&[INTERRUPT, DENY], "y").await;
    assert!(!scene.ran() && scene.person.questions().is_empty());
}

#[tokio::test]
async fn the_person_is_shown_the_final_arguments() {
    let (scene, _) = Scene::play(&[INTERRUPT, TRANSFORM], "y").await;
    let question = "Sure? Run request_human_approval with the justification \"safe +edit\"? [y/N]";
    assert_eq!(scene.person.questions(), [question]);
}

#[tokio::test]
async fn after_an_answer_an_edit_has_applied_once_and_the_call_has_counted_once() {
    let (mut scene, _) = Scene::play(&[TRANSFORM, INTERRUPT], "y").await;
    assert_eq!(scene.memory.trace().justification.as_deref(), Some("safe +edit"));
    assert_eq!(scene.audit(), ["guard:proceed", "A:transform", "B:interrupt", "B:proceed"]);
    call(&mut scene.dispatcher, Tool::RequestApproval).await;
    assert_eq!(Vec::from_iter(scene.seen_by(0).iter().map(|call| (call.count, call.tool_count))), [(5, 1), (6, 2)]);
}

#[tokio::test]
async fn only_y_or_yes_confirms() {
    for answer in ["y", "Y", "yes", " YeS\n"] {
        assert!(Scene::play(&[INTERRUPT], answer).await.0.ran(), "{answer:?}");
    }
    for answer in ["", "n", "no", "yep", "yes please", "true", "1"] {
        assert!(!Scene::play(&[INTERRUPT], answer).await.0.ran(), "{answer:?}");
    }
}

#[tokio::test]
async fn a_handler_that_fails_or_panics_denies() {
    let rules: [Rule; 2] = [|_| anyhow::bail!("no database"), |_| panic!("a bug in the handler")];
    for rule in rules {
        let (scene, _) = Scene::play(&[rule, PROCEED], "y").await;
        assert!(!scene.ran());
        assert_eq!(scene.audit(), ["guard:proceed", "A:deny"]);
    }
}

#[tokio::test]
async fn an_unknown_name_reaches_the_guard_and_is_recorded() {
    let mut scene = Scene::new(&[PROCEED], "").await;
    assert!(scene.dispatcher.call("ship_it", &json!({})).await.report.is_none());
    assert_eq!(decisions(scene.dispatcher.evidence(), "ship_it"), ["guard:deny"]);
}

#[tokio::test]
async fn the_schema_refuses_bad_arguments_before_any_policy_handler() {
    let mut scene = Scene::new(&[PROCEED], "").await;
    let extra = json!({"justification": "safe", "approver": "me"});
    let long = json!({"justification": "x".repeat(2001)});
    for arguments in [extra, long, json!({"justification": 1}), json!({}), json!(["safe"]), json!(null)] {
        let reply = scene.dispatcher.call("request_human_approval", &arguments).await;
        assert!(reply.notes[0].starts_with("Denied by schema"), "{arguments}: {reply}");
    }
    let reply = scene.dispatcher.call("summarise_release", &json!({"justification": "safe"})).await;
    assert!(reply.notes[0].starts_with("Denied by schema"), "{reply}");
    assert!(!scene.ran() && scene.seen_by(0).is_empty());
}

#[tokio::test]
async fn with_nobody_to_ask_the_call_is_denied_saying_why() {
    let memory = Memory::default();
    let ending = memory.drive("{interventions: ask}", Place::Unattended).await;
    assert_eq!((ending.outcome, reason(&ending)), (Outcome::Blocked, Some(Reason::ToolDenied)));
    assert!(ending.failure.unwrap().message.contains("no terminal"));
    assert_eq!(memory.trace().stages, ["close"]);
}

#[tokio::test]
async fn in_actions_questions_become_findings_and_the_review_answers_the_rest() {
    let memory = Memory::default();
    assert_eq!(memory.drive("{interventions: ask}", Place::Actions).await.outcome, Outcome::Released);
    let findings = memory.trace().findings;
    assert_eq!(Vec::from_iter(findings.iter().map(|finding| finding.verdict)), [Verdict::Review; 5]);
    assert!(findings[4].message.contains("request_human_approval"));
}

#[tokio::test]
async fn a_confirmed_call_is_no_grant() {
    let memory = Memory::new(Situation { approved: false, ..Situation::default() });
    let ending = memory.drive("{interventions: ask}", Place::Actions).await;
    assert_eq!((reason(&ending), memory.count("deploy")), (Some(Reason::ApprovalMissing), 0));
}

async fn fixed_order_under(memory: &Memory, judges: &[(&'static str, Tool, Rule)]) -> Outcome {
    let mut judges = judges.iter().map(|(name, tool, rule)| Judge(name, *tool, *rule, Arc::default()));
    let chain = judges.try_fold(Chain::default(), Chain::with).unwrap();
    let mut dispatcher =
        Dispatcher::new(memory.release(), chain, Driver::FixedOrder, Asker::Nobody, Console::terminal());
    let driven = drivers::fixed_order(&mut dispatcher).await;
    dispatcher.finish(driven.err()).await.outcome
}

#[tokio::test]
async fn the_fixed_order_gives_no_justification_and_ends_with_the_summary() {
    let memory = Memory::default();
    assert_eq!(fixed_order_under(&memory, &[]).await, Outcome::Released);
    let trace = memory.trace();
    let expected = Tool::ALL.into_iter().filter(|tool| *tool != Tool::RollBack).map(Tool::name);
    assert_eq!(Vec::from_iter(trace.evidence.audit.iter().map(|entry| &entry.tool)), Vec::from_iter(expected));
    assert_eq!(trace.justification, None);
}

#[tokio::test]
async fn for_the_fixed_order_a_guide_is_a_denial() {
    let memory = Memory::default();
    let judges = [("A", Tool::Build, GUIDE), ("B", Tool::Build, |_| Ok(Transform(json!({}))))];
    assert_eq!(fixed_order_under(&memory, &judges).await, Outcome::Blocked);
    assert_eq!(decisions(&memory.trace().evidence, "build_release_candidate"), ["guard:proceed", "A:deny"]);
}

#[tokio::test]
async fn no_handler_can_stop_verification_rollback_or_the_receipt() {
    let memory = Memory::new(Situation { verifies: false, ..Situation::default() });
    let judges = [("A", Tool::Verify, DENY), ("B", Tool::RollBack, DENY)];
    assert_eq!(fixed_order_under(&memory, &judges).await, Outcome::RolledBack);
    assert!(memory.trace().stages.ends_with(&["deploy", "verify", "rollback", "close"]));
}

#[test]
fn handlers_cannot_share_a_name_or_take_the_guards() {
    let judge = |name| Judge(name, Tool::Build, PROCEED, Arc::default());
    assert!(Chain::default().with(judge("guard")).is_err());
    assert!(Chain::default().with(judge("A")).unwrap().with(judge("A")).err().unwrap().message.contains("`A`"));
}
