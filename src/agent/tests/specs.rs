//! The tools, as their generated specifications describe them.

use crate::agent::{Tool, guard};
use crate::evidence::{Evidence, Outcome, Reason, Verdict};

use super::memory::grant;

fn parameters(tool: Tool) -> Vec<String> {
    tool.schema()["properties"].as_object().unwrap().keys().cloned().collect()
}

#[test]
fn there_are_exactly_ten_tools() {
    let names = [
        "inspect_release_scope",
        "run_release_gates",
        "build_release_candidate",
        "evaluate_release_policy",
        "request_human_approval",
        "consume_human_grant",
        "deploy_release",
        "verify_release",
        "rollback_release",
        "summarise_release",
    ];
    assert_eq!(Tool::ALL.map(Tool::name), names);
}

#[test]
fn nine_have_no_parameter_and_justification_is_the_only_one() {
    assert_eq!(Tool::ALL.into_iter().filter(|tool| parameters(*tool).is_empty()).count(), 9);
    assert_eq!(parameters(Tool::RequestApproval), ["justification"]);
    for tool in Tool::ALL {
        assert_eq!(tool.schema()["additionalProperties"], false, "{tool}");
    }
}

#[test]
fn no_parameter_can_aim_a_release() {
    for parameter in Tool::ALL.into_iter().flat_map(parameters) {
        for word in ["path", "repository", "environment", "target", "approver", "command"] {
            assert!(!parameter.to_lowercase().contains(word), "{parameter}");
        }
    }
}

#[test]
fn only_the_summary_outlives_a_release_and_it_writes_nothing() {
    let ended = Evidence {
        verdict: Some(Verdict::Allow),
        grant: Some(grant()),
        failure: Some(Reason::DeployFailed.because("")),
        outcome: Some(Outcome::Failed),
        ..Evidence::default()
    };
    let exempt = Vec::from_iter(Tool::ALL.into_iter().filter(|tool| guard::judge(tool.name(), &ended).is_ok()));
    assert_eq!(exempt, [Tool::Summarise]);
    assert_eq!(Vec::from_iter(Tool::ALL.into_iter().filter(|tool| !tool.writes())), exempt);
}
