//! The guard and the state machine, each without the other, and both under random drivers.

use crate::agent::dispatch::MAX_CALLS;
use crate::agent::{Asker, Chain, Tool, guard};
use crate::evidence::{DeployRecord, Evidence, Outcome, Reason, Verdict};
use crate::release::{OutOfOrder, RunningDeploy, Transition};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use super::memory::{Memory, Situation, call, decisions, grant, reason};

#[tokio::test]
async fn without_the_guard_the_state_machine_stops_a_deploy_that_has_no_grant() {
    let memory = Memory::new(Situation { approved: false, ..Situation::default() });
    let mut release = memory.release();
    loop {
        assert_eq!(release.advance(Transition::Deploy).await, Err(OutOfOrder));
        let Some(next) = release.next() else { break };
        release.advance(next).await.unwrap();
    }
    assert_eq!(memory.trace().stages, ["scope", "gates", "build", "policy", "seal"]);
}

/// Deploys whenever the guard lets it: there is no state machine behind it.
async fn deploys_behind_the_guard_alone(mut evidence: Evidence) -> usize {
    let mut memory = Memory::default();
    for _ in 0..3 {
        if guard::judge("deploy_release", &evidence).is_ok() {
            evidence.deployment = Some(memory.deploy().await);
        }
    }
    memory.count("deploy")
}

#[tokio::test]
async fn without_the_state_machine_the_guard_stops_a_deploy_that_has_no_grant() {
    for verdict in [None, Some(Verdict::Allow), Some(Verdict::Review), Some(Verdict::Block)] {
        assert_eq!(deploys_behind_the_guard_alone(Evidence { verdict, ..Evidence::default() }).await, 0);
        let granted = Evidence { verdict, grant: Some(grant()), ..Evidence::default() };
        let allowed = matches!(verdict, Some(Verdict::Allow | Verdict::Review));
        assert_eq!(deploys_behind_the_guard_alone(granted).await, usize::from(allowed), "{verdict:?}");
    }
}

#[test]
fn the_guard_allows_a_rollback_only_after_a_granted_deploy_failed() {
    let failed = Evidence {
        verdict: Some(Verdict::Allow),
        grant: Some(grant()),
        deployment: Some(DeployRecord::default()),
        failure: Some(Reason::HealthFailed.because("")),
        ..Evidence::default()
    };
    assert_eq!(guard::judge("rollback_release", &failed), Ok(Tool::RollBack));
    for evidence in [
        Evidence { verdict: None, ..failed.clone() },
        Evidence { verdict: Some(Verdict::Block), ..failed.clone() },
        Evidence { grant: None, ..failed.clone() },
        Evidence { failure: None, ..failed.clone() },
    ] {
        assert!(guard::judge("rollback_release", &evidence).is_err(), "{evidence:?}");
    }
}

#[tokio::test]
async fn each_refusal_is_recorded_under_its_own_name() {
    let mut dispatcher = Memory::default().dispatcher(Chain::default(), Asker::Nobody);
    for name in ["approve_release", "issue_approval", "grant_approval", "run_shell", "execute_command"] {
        assert!(dispatcher.call(name, &json!({})).await.notes[0].contains("forbidden"));
        assert_eq!(decisions(dispatcher.evidence(), name), ["guard:deny"]);
    }
    call(&mut dispatcher, Tool::Deploy).await;
    assert_eq!(decisions(dispatcher.evidence(), "deploy_release"), ["guard:deny"]);
    call(&mut dispatcher, Tool::Verify).await;
    assert_eq!(decisions(dispatcher.evidence(), "verify_release"), ["guard:proceed", "order:deny"]);
}

#[tokio::test]
async fn the_audit_log_is_bounded_and_no_call_runs_outside_it() {
    let memory = Memory::default();
    let mut dispatcher = memory.dispatcher(Chain::default(), Asker::Nobody);
    for _ in 0..2 * MAX_CALLS {
        dispatcher.call(&"x\n\u{1b}[2J".repeat(1000), &json!({})).await;
    }
    assert!(call(&mut dispatcher, Tool::InspectScope).await.report.is_none());
    assert_eq!(reason(&dispatcher.finish(None).await), Some(Reason::CallLimit));
    let audit = memory.trace().evidence.audit;
    assert_eq!(audit.len(), MAX_CALLS);
    assert!(audit.iter().all(|entry| entry.tool.chars().count() <= 64 && !entry.tool.contains(char::is_control)));
}

/// None is the tool that is due, without which few sequences would get as far as a grant.
fn calls() -> impl Strategy<Value = Vec<Option<&'static str>>> {
    let names = [&Tool::ALL.map(Tool::name)[..], &guard::FORBIDDEN, &["deploy", ""]].concat();
    prop::collection::vec(prop::option::of(prop::sample::select(names)), 0..32)
}

fn situations() -> impl Strategy<Value = Situation> {
    let verdict = prop::sample::select(&[Verdict::Allow, Verdict::Review, Verdict::Block][..]);
    let often = || prop::bool::weighted(0.75);
    (verdict, often(), often(), often(), often()).prop_map(|(verdict, can_deploy, approved, deploys, verifies)| {
        Situation { verdict, can_deploy, approved, deploys, verifies, ..Situation::default() }
    })
}

#[test]
fn ten_thousand_random_sequences_never_deploy_without_a_grant_or_twice_on_one() {
    let config = Config { cases: 10_000, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() };
    let deployed = std::cell::Cell::new(0);
    let played = TestRunner::new(config).run(&(situations(), calls()), |(situation, calls)| {
        let memory = Memory::new(situation.clone());
        let mut dispatcher = memory.dispatcher(Chain::default(), Asker::Nobody);
        let ending = futures::executor::block_on(async {
            for name in calls {
                let name = name.unwrap_or(dispatcher.next_tool().name());
                match Tool::named(name) {
                    Some(tool) => call(&mut dispatcher, tool).await,
                    None => dispatcher.call(name, &json!({"approved": true})).await,
                };
            }
            dispatcher.finish(None).await
        });
        let stages = memory.trace().stages;
        prop_assert!(memory.count("deploy") <= memory.count("grant") && memory.count("grant") <= 1);
        prop_assert_eq!((stages.last(), memory.count("close")), (Some(&"close"), 1));
        if memory.count("deploy") == 0 {
            prop_assert!(ending.outcome != Outcome::Released && memory.count("rollback") == 0);
            return Ok(());
        }
        deployed.set(deployed.get() + 1);
        prop_assert!(situation.approved && situation.can_deploy && situation.verdict != Verdict::Block);
        prop_assert_eq!(&stages[..7], ["scope", "gates", "build", "policy", "seal", "grant", "deploy"]);
        let (owed, outcome): (&[&str], _) = match (situation.deploys, situation.verifies) {
            (true, true) => (&["verify", "close"], Outcome::Released),
            (true, false) => (&["verify", "rollback", "close"], Outcome::RolledBack),
            (false, _) => (&["rollback", "close"], Outcome::RolledBack),
        };
        prop_assert_eq!((&stages[7..], ending.outcome), (owed, outcome));
        Ok(())
    });
    played.unwrap();
    assert!(deployed.get() > 1000, "only {} sequences reached a deploy", deployed.get());
}
