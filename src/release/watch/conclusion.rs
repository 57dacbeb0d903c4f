//! Works out what the results of a target's probes add up to, as pure functions.

use std::collections::{BTreeMap, BTreeSet};

use super::checks::LiveRelease;
use crate::config::Dimension;
use crate::evidence::{Failure, Outcome, ProbeResult, ProbeStatus, Reason, WatchReport, WatchedRelease};
use crate::ledger::{Drift, EnvironmentState, Lock};

/// What a watch makes of one target, and how that differs from what the ledger says.
pub(super) struct Conclusion {
    pub(super) report: WatchReport,
    /// The components that the ledger calls live and that have drifted, each with the probes that found that.
    pub(super) drifted: BTreeMap<String, BTreeSet<String>>,
    /// The components that the ledger calls drifted and that hold their release again.
    pub(super) recovered: Vec<String>,
}

impl Conclusion {
    pub(super) fn is_news(&self) -> bool {
        !self.drifted.is_empty() || !self.recovered.is_empty()
    }
}

/// Concludes from the results of all of a target's checks.
pub(super) fn of(state: &EnvironmentState, releases: &[LiveRelease], probes: Vec<ProbeResult>) -> Conclusion {
    let mut drifted = BTreeMap::new();
    let mut recovered = Vec::new();
    let mut notes = Vec::new();
    for (name, component) in &state.components {
        let own = identifying_probes(&probes, name);
        let finders = own.iter().filter(|result| result.status == ProbeStatus::Drifted);
        let finders = BTreeSet::from_iter(finders.map(|result| result.probe.clone()));
        match &component.drift {
            Some(drift) if has_recovered(drift, &own) => {
                notes.push(format!("`{name}` had drifted (entry {}), and holds its release again.", drift.entry));
                recovered.push(name.clone());
            }
            Some(drift) => notes.push(format!("Entry {} records that `{name}` has drifted.", drift.entry)),
            None if !finders.is_empty() => {
                drifted.insert(name.clone(), finders);
            }
            None if component.known && own.is_empty() => {
                notes.push(format!("`{name}` was not compared, since its release has no identity or integrity probe."));
            }
            None => {}
        }
    }
    let mut adrift = state.drifted();
    adrift.retain(|name| !recovered.contains(name));
    adrift.extend(drifted.keys().cloned());
    let (outcome, failure) = outcome(state, &adrift, &probes);
    let releases = releases.iter().map(watched).collect();
    let report = WatchReport { failure, releases, probes, notes, ..unprobed(state, outcome) };
    Conclusion { report, drifted, recovered }
}

/// Reports a target that a deploy holds, or has changed since the probes began.
pub(super) fn deploying(state: &EnvironmentState) -> WatchReport {
    let notes = vec!["A deploy is under way or has just ended, and it verifies the target itself.".into()];
    WatchReport { notes, ..unprobed(state, Outcome::Deploying) }
}

/// Reports a target whose lock is held by a job that has ended. Staying quiet would hide it for good.
pub(super) fn abandoned(state: &EnvironmentState, lock: &Lock) -> WatchReport {
    let failure = Reason::JobEnded.because(format!(
        "The deploy of release {} (run {}) ended and left no receipt, so what the target holds is unknown. Re-run that \
         run's `record` job, or release again.",
        lock.digest.short(),
        lock.run().id
    ));
    WatchReport { failure: Some(failure), ..unprobed(state, Outcome::NotChecked) }
}

fn unprobed(state: &EnvironmentState, outcome: Outcome) -> WatchReport {
    WatchReport {
        environment: state.environment.clone(),
        preview: state.target().pull_request,
        outcome,
        failure: None,
        releases: Vec::new(),
        probes: Vec::new(),
        notes: Vec::new(),
        entry: None,
    }
}

/// Tells whether the very probes that found the drift pass again, and no other speaks against the component.
fn has_recovered(drift: &Drift, results: &[&ProbeResult]) -> bool {
    let has_passed = |name: &String| results.iter().any(|it| it.probe == *name && it.status == ProbeStatus::Passed);
    drift.probes.iter().all(has_passed)
        && results.iter().all(|result| matches!(result.status, ProbeStatus::Passed | ProbeStatus::NotChecked))
}

/// `adrift` are the components that have drifted, now or earlier.
fn outcome(state: &EnvironmentState, adrift: &[String], probes: &[ProbeResult]) -> (Outcome, Option<Failure>) {
    let first = |status: ProbeStatus| probes.iter().find(|result| result.status == status);
    let unsettled = state.unsettled();
    // A preview is released only by its pull request's runs, so it has no inputs and no **Run workflow** button.
    let (release_again, release_probe) = match state.preview {
        Some(_) => ("re-run all jobs of its pull request", "merge that. The preview gets it with its next deploy"),
        None => ("start one by hand", "release with `redeploy: true`"),
    };
    let (outcome, reason, message) = if !adrift.is_empty() {
        let found = first(ProbeStatus::Drifted).map_or("the ledger says so", |result| result.detail.as_str());
        let fix = format!("Find out who changed the target. The next release puts it back, or {release_again}.");
        let message = format!("The target no longer holds the approved release of {}: {found}. {fix}", listed(adrift));
        (Outcome::Drifted, Reason::TargetDrifted, message)
    } else if let Some(result) = first(ProbeStatus::Unreachable) {
        let fix = "That does not count as drift, since nothing shows that the target was changed. Check that the \
                   target is up and lets the probe in.";
        let message = format!("The target gave no answer that shows what it holds: {}. {fix}", result.detail);
        (Outcome::Unreachable, Reason::TargetUnreachable, message)
    } else if let Some(result) = first(ProbeStatus::Unhealthy) {
        let message = format!(
            "The health check failed: {}. That is not drift, since nothing shows that the target was changed. Read \
             the service's logs.",
            result.detail
        );
        (Outcome::Unhealthy, Reason::HealthFailed, message)
    } else if !unsettled.is_empty() {
        let names = listed(&unsettled);
        let message =
            format!("What the target holds of {names} is unknown, since a deploy did not verify. Release again.");
        (Outcome::NotChecked, Reason::NothingCompared, message)
    } else if state.components.is_empty() {
        return (Outcome::NothingLive, None);
    } else if let Some((component, result)) = first_unasked(state, probes) {
        let message = format!(
            "`{component}` could not be compared with its release. `{}` was not asked, because {}.",
            result.probe, result.detail
        );
        (Outcome::NotChecked, Reason::NothingCompared, message)
    } else if probes.iter().any(|result| result.identifies_release() && result.status == ProbeStatus::Passed) {
        return (Outcome::InSync, None);
    } else {
        let fix = format!("Add an identity or integrity probe, and {release_probe}.");
        (Outcome::NotChecked, Reason::NothingCompared, format!("No probe compared the target with its release. {fix}"))
    };
    (outcome, Some(reason.because(message)))
}

/// Finds a component that has identity or integrity probes of which none could be asked, and returns it with the first
/// of them. Another component's probe that passed says nothing about this one.
///
/// If the component has integrity probes, only those count, since a version number cannot show that a file was changed.
fn first_unasked<'a>(state: &'a EnvironmentState, probes: &'a [ProbeResult]) -> Option<(&'a String, &'a ProbeResult)> {
    state.components.keys().find_map(|component| {
        let mut own = identifying_probes(probes, component);
        if own.iter().any(|result| result.dimension == Dimension::Integrity) {
            own.retain(|result| result.dimension == Dimension::Integrity);
        }
        let first = *own.first()?;
        own.iter().all(|result| result.status == ProbeStatus::NotChecked).then_some((component, first))
    })
}

/// Returns the results of the identity and integrity probes that serve a component.
fn identifying_probes<'a>(probes: &'a [ProbeResult], component: &String) -> Vec<&'a ProbeResult> {
    probes.iter().filter(|result| result.identifies_release() && result.components.contains(component)).collect()
}

fn listed(components: &[String]) -> String {
    Vec::from_iter(components.iter().map(|name| format!("`{name}`"))).join(", ")
}

fn watched(LiveRelease { entry, receipt, components }: &LiveRelease) -> WatchedRelease {
    WatchedRelease {
        digest: receipt.digest.clone(),
        commit: receipt.subject.commit.clone(),
        pull_request: receipt.subject.pull_request,
        approver: receipt.approver().unwrap_or_default(),
        released_at: receipt.ended_at,
        receipt: entry.clone(),
        components: components.clone(),
    }
}
