//! The plain words that every form of report shares.

use crate::config::{DeployAction, DeployStep, Probe, ProbeTarget};
use crate::evidence::{CheckOnly, GateResult, GrantRoute, Outcome, Plan, Rollback, StepStatus};

pub(super) fn outcome(outcome: Outcome) -> (&'static str, &'static str) {
    match outcome {
        Outcome::AwaitingApproval => ("⏳", "Awaiting approval"),
        Outcome::Approved => ("▶️", "Ready to release"),
        Outcome::Checked => ("☑️", "Checked"),
        Outcome::NothingToRelease => ("☑️", "Nothing to release"),
        Outcome::AlreadyReleased => ("✅", "Already released"),
        Outcome::RollingBack => ("↩️", "Rolling back"),
        Outcome::Released => ("✅", "Released"),
        Outcome::TornDown => ("🧹", "Torn down"),
        Outcome::Blocked => ("⛔", "Blocked"),
        Outcome::Rejected => ("⛔", "Rejected"),
        Outcome::Refused => ("⛔", "Refused"),
        Outcome::RolledBack => ("↩️", "Rolled back"),
        Outcome::Failed => ("❌", "Failed"),
        Outcome::Interrupted => ("⚠️", "Interrupted"),
        Outcome::Error => ("❌", "Error"),
        Outcome::Deploying => ("⏳", "Deploying"),
        Outcome::InSync => ("✅", "In sync"),
        Outcome::Drifted => ("❌", "Drifted"),
        Outcome::Unreachable => ("⚠️", "Unreachable"),
        Outcome::Unhealthy => ("❌", "Unhealthy"),
        Outcome::NotChecked => ("⚠️", "Not checked"),
        Outcome::NothingLive => ("☑️", "Nothing is live"),
    }
}

/// Returns the icon and the words for the outcome of this plan. One that the rules have granted waits for nobody's approval.
pub(super) fn outcome_of(plan: Option<&Plan>, ended: Outcome) -> (&'static str, &'static str) {
    let by_rules = [GrantRoute::RulesInOwnRun, GrantRoute::RulesInTrustedRun];
    let is_granted = plan.is_some_and(|plan| by_rules.contains(&plan.grant_route));
    outcome(if is_granted && ended == Outcome::AwaitingApproval { Outcome::Approved } else { ended })
}

pub(super) fn status(status: StepStatus) -> (&'static str, &'static str) {
    match status {
        StepStatus::Passed => ("✅", "passed"),
        StepStatus::Failed => ("❌", "failed"),
        StepStatus::Skipped => ("⚠️", "skipped"),
        StepStatus::TimedOut => ("❌", "timed out"),
        StepStatus::CouldNotStart => ("❌", "could not start"),
        StepStatus::Interrupted => ("⚠️", "interrupted"),
        StepStatus::NotRun => ("➖", "not run"),
    }
}

pub(super) fn check_only(why: CheckOnly) -> &'static str {
    match why {
        CheckOnly::Fork => "A pull request from a fork is checked, and never released.",
        CheckOnly::Dependabot => "Dependabot's changes are checked, and never released.",
        CheckOnly::Draft => "A draft is only checked. Mark it ready for review to release it.",
        CheckOnly::MergeQueue => "A merge queue's commit is checked, and never released.",
        CheckOnly::OtherBranch => {
            "This branch is not in `release_from`, so the change is only checked. To release from it, add it there on \
             the default branch."
        }
        CheckOnly::OtherTag => {
            "This tag is not in `release_tags`, so its commit is only checked. To release such tags, add a pattern \
             there on the default branch."
        }
        CheckOnly::Adoption => {
            "This change adds release-sentinel. Releases start once its configuration is on the default branch."
        }
        CheckOnly::ConfigOnly => {
            "This pull request changes only the release rules, so it deploys nothing. The new rules apply after it is merged, and the next release in each environment shows them to its reviewer."
        }
        CheckOnly::Local => {
            "Nothing blocks this plan. It used this clone's configuration, and GitHub Actions uses the default \
             branch's."
        }
    }
}

pub(super) fn nothing_to_release(plan: &Plan) -> &'static str {
    if !plan.components.is_empty() {
        "The components that changed have no deploy step in this environment."
    } else if plan.subject.pull_request.is_some() {
        "Nothing has changed outside the ignored paths."
    } else {
        "What is live already has this source, and was built and deployed as the configuration says."
    }
}

/// Says what a failure of this plan's deploy would lead to.
pub(super) fn rollback(plan: &Plan) -> &'static str {
    match plan.rollback {
        // Without probes, "verified" would suggest a check that nobody has made.
        Rollback::Previous if plan.target.verify.is_empty() => "The target is rolled back to the release before it.",
        Rollback::Previous => "The target is rolled back to the last verified release.",
        Rollback::Undo => "Each step that started is reversed by its own `undo`.",
        Rollback::EarlierStepsCannotRun => {
            "It might not be rolled back: the earlier release's steps may no longer work."
        }
        Rollback::OnlyOnceSteps => "It cannot be rolled back: its steps have `once: true`.",
        Rollback::Off => "Nothing is rolled back (`rollback: none`).",
        Rollback::NoEarlierRelease => "There is no earlier release to roll back to.",
        Rollback::EarlierCheckoutFailed => {
            "It cannot be rolled back: the earlier release can no longer be checked out."
        }
        Rollback::EarlierBuildExpired => "It cannot be rolled back: the earlier build has expired.",
    }
}

/// Such as `1 gate` or `2 gates`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Such as `2 gates and 1 build`. A noun of which there is none is left out, as long as the other remains.
pub(super) fn counts([first, second]: [(usize, &str); 2]) -> String {
    match (first, second) {
        ((0, _), (number, noun)) | ((number, noun), (0, _)) => count(number, noun),
        _ => format!("{} and {}", count(first.0, first.1), count(second.0, second.1)),
    }
}

pub(super) fn duration(milliseconds: u64) -> String {
    match milliseconds {
        0..1000 => format!("{milliseconds} ms"),
        1000..60_000 => format!("{}.{} s", milliseconds / 1000, milliseconds % 1000 / 100),
        _ => format!("{} min {} s", milliseconds / 60_000, milliseconds % 60_000 / 1000),
    }
}

/// Such as `2 passed, 1 skipped`.
pub(super) fn tally(gates: &[GateResult]) -> String {
    let mut counts: Vec<(StepStatus, usize)> = Vec::new();
    for gate in gates {
        match counts.iter_mut().find(|(status, _)| *status == gate.step.status) {
            Some((_, number)) => *number += 1,
            None => counts.push((gate.step.status, 1)),
        }
    }
    let parts: Vec<String> = counts.into_iter().map(|(kind, number)| format!("{number} {}", status(kind).1)).collect();
    match gates.iter().filter(|gate| gate.reused_from.is_some()).count() {
        _ if parts.is_empty() => "none configured".into(),
        0 => parts.join(", "),
        reused => format!("{} ({reused} reused from an earlier plan)", parts.join(", ")),
    }
}

/// Gives a gate's test counts, and the receipt that its result came from if it was reused.
pub(super) fn gate_note(gate: &GateResult) -> Option<String> {
    let tests = gate
        .tests
        .iter()
        .map(|it| format!("{}, {} failed, {} skipped", count(it.total as usize, "test"), it.failed, it.skipped));
    let origin = gate.reused_from.iter().map(|origin| format!("reused from receipt {}", origin.receipt.sequence));
    let notes = Vec::from_iter(tests.chain(origin));
    (!notes.is_empty()).then(|| notes.join("; "))
}

/// Quotes only the arguments whose bounds would not show otherwise.
pub(super) fn argv(words: &[String]) -> String {
    let is_plain =
        |word: &str| !word.is_empty() && !word.contains(|letter: char| letter.is_whitespace() || letter == '"');
    Vec::from_iter(words.iter().map(|word| if is_plain(word) { word.clone() } else { format!("{word:?}") })).join(" ")
}

pub(super) fn deploy_step(step: &DeployStep) -> String {
    match &step.action {
        DeployAction::Run { step, .. } => argv(&step.argv),
        DeployAction::Push { repository, from, .. } => format!("push {from} to {repository}"),
        DeployAction::Directory { path, from, .. } => format!("switch {path}/current to {from}"),
        DeployAction::External { from } if from == "." => {
            format!("{} (the workflow's own steps deploy the whole commit)", step.name)
        }
        DeployAction::External { from } => format!("{} (the workflow's own steps deploy {from})", step.name),
    }
}

pub(super) fn probe(probe: &Probe) -> String {
    match &probe.target {
        ProbeTarget::Url(probe) => probe.url.clone(),
        ProbeTarget::Step(step) => argv(&step.argv),
    }
}
