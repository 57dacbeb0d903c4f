//! Cedar policies as a handler.

use crate::agent::{self, Asker, Dispatcher, Place, Setting, Tool};
use crate::evidence::{Outcome, Reason, Result};

use super::memory::{Answering, Memory, advance_to, call, configured, decisions, reason};

const PERMIT_ALL: &str = "permit(principal, action, resource);";

fn setting(memory: &Memory, source: &str) -> Setting {
    Setting { policies: [("p.cedar".into(), source.into())].into(), ..memory.setting(Place::Unattended) }
}

fn under(source: &str) -> Result<Dispatcher> {
    let memory = Memory::default();
    let chain = agent::configured_chain(&configured("{interventions: p.cedar}").unwrap(), &setting(&memory, source))?;
    Ok(memory.dispatcher(chain, Asker::Nobody))
}

async fn first_note(source: &str) -> String {
    call(&mut under(source).unwrap(), Tool::InspectScope).await.notes.concat()
}

#[tokio::test]
async fn with_no_matching_permit_the_call_is_denied() {
    let note = first_note(r#"permit(principal, action == Action::"summarise_release", resource);"#).await;
    assert_eq!(note, "Denied by cedar: no policy permits this call");
}

#[tokio::test]
async fn a_matching_forbid_denies_under_its_id() {
    let note = first_note(&format!(
        r#"{PERMIT_ALL} @id("no-models") forbid(principal == Driver::"model", action, resource);"#
    ))
    .await;
    assert_eq!(note, "Denied by cedar: forbidden by the policy `no-models`");
}

#[tokio::test]
async fn a_forbid_that_fails_to_evaluate_denies() {
    let overflow = "forbid(principal, action, resource) when { context.files_changed + 9223372036854775807 < 0 };";
    assert!(first_note(&format!("{PERMIT_ALL} {overflow}")).await.contains("overflow"));
}

#[test]
fn a_misspelling_is_a_set_up_error() {
    let nested =
        format!("permit(principal, action, resource) when {{ {}true{} }};", "(".repeat(9000), ")".repeat(9000));
    for (source, expected) in [
        (r#"forbid(principal, action == Action::"deploy_relase", resource);"#, "deploy_relase"),
        (r#"forbid(principal == Driver::"modle", action, resource);"#, "modle"),
        ("forbid(principal, action, resource) when { context.hour > 17 };", "`hour`"),
        ("forbid(principal, action, resource) when { context.verdict > 17 };", "expected Long"),
        ("forbid(principal == ?principal, action, resource);", "template"),
        ("allow everything", "not Cedar"),
        (&nested, "simplify"),
        (&format!("permit(principal, action, resource) when {{ {} }};", "if true then ".repeat(2500)), "simplify"),
    ] {
        let failure = under(source).err().unwrap();
        assert_eq!(failure.reason, Reason::ConfigInvalid);
        assert!(failure.message.contains("p.cedar") && failure.message.contains(expected), "{failure}");
    }
}

#[tokio::test]
async fn a_missing_file_is_a_set_up_error_and_nothing_runs() {
    let memory = Memory::default();
    let ending = memory.drive("{interventions: gone.cedar}", Place::Actions).await;
    assert_eq!((ending.exit_code(), memory.trace().stages), (2, vec!["close"]));
    assert!(ending.failure.unwrap().message.contains("gone.cedar: there is no such file"));
}

#[tokio::test]
async fn of_four_calls_two_run_when_two_are_permitted() {
    for count in ["call_count", "tool_call_count"] {
        let mut dispatcher =
            under(&format!("permit(principal, action, resource) when {{ context.{count} <= 2 }};")).unwrap();
        let mut ran = Vec::new();
        for _ in 0..4 {
            ran.push(call(&mut dispatcher, Tool::Summarise).await.report.is_some());
        }
        assert_eq!(ran, [true, true, false, false]);
    }
}

#[tokio::test]
async fn the_context_carries_the_releases_facts() {
    let now = jiff::Timestamp::now();
    let moments = [now, now + jiff::SignedDuration::from_mins(10)].map(|at| {
        format!(r#"(context.hour_utc == {} && context.weekday_utc == "{}")"#, at.strftime("%-H"), at.strftime("%A"))
    });
    let source = format!(
        r#"{PERMIT_ALL} forbid(principal, action, resource == Environment::"sandbox") when {{
            context.environment == "sandbox" && context.verdict == "ALLOW" && context.components.contains("api") &&
            context.files_changed == 3 && context.author == "alice" && ({}) }};"#,
        moments.join(" || ")
    );
    let mut dispatcher = under(&source).unwrap();
    advance_to(&mut dispatcher, Tool::RequestApproval).await;
    assert!(call(&mut dispatcher, Tool::RequestApproval).await.notes[0].contains("forbidden by"));
}

#[tokio::test]
async fn cedar_runs_before_a_person_is_asked_whatever_the_lists_order() {
    let (memory, person) = (Memory::default(), Answering::new("y"));
    let config = configured("{interventions: [ask, p.cedar]}").unwrap();
    let chain = agent::configured_chain(&config, &setting(&memory, "forbid(principal, action, resource);")).unwrap();
    let mut dispatcher = memory.dispatcher(chain, person.asker());
    call(&mut dispatcher, Tool::InspectScope).await;
    assert_eq!(decisions(dispatcher.evidence(), "inspect_release_scope"), ["guard:proceed", "cedar:deny"]);
}

#[tokio::test]
async fn policies_bind_the_fixed_order() {
    let memory = Memory::default();
    let source = format!(r#"{PERMIT_ALL} forbid(principal, action == Action::"deploy_release", resource);"#);
    let config = configured("{interventions: p.cedar}").unwrap();
    let ending = agent::drive(memory.release(), &config, setting(&memory, &source)).await;
    assert_eq!((ending.outcome, reason(&ending)), (Outcome::Refused, Some(Reason::ToolDenied)));
    assert!(memory.trace().stages.ends_with(&["grant", "close"]));
}

#[test]
fn the_documented_policies_are_valid() {
    let examples = Vec::from_iter(include_str!("../../../docs/agent.md").split("```cedar").skip(1));
    assert!(!examples.is_empty());
    for example in examples {
        under(example.split("```").next().unwrap()).map(drop).unwrap();
    }
}
