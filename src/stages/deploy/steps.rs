//! Runs a list of deploy steps in order, and records how far it got.

use super::candidate::Candidate;
use super::limit::Limit;
use super::rollout::{DeployContext, Rollout};
use super::targets::{self, StepEnd};
use crate::config::{DeployStep, Environment};
use crate::evidence::{Failure, Reason, Result, StepRecord, StepStatus};
use crate::step::{Logs, Values};

/// How far a list of steps got.
#[derive(Default)]
pub(super) struct Progress {
    /// A record for every step, those that never ran included.
    pub(super) records: Vec<StepRecord>,
    pub(super) failure: Option<Failure>,
    /// The steps that may have changed the target, in the order in which they ran.
    pub(super) started: Vec<StartedStep>,
}

/// A step that began, and so may have changed the target.
pub(super) struct StartedStep {
    /// Its place in the list of steps.
    pub(super) position: usize,
    pub(super) deploy: DeployStep,
    /// The values when the step ended, which its `undo` gets.
    pub(super) values: Values,
    /// False if it ended before its own command ran. Its `undo` would then take back the release before.
    pub(super) reached_command: bool,
}

/// Unpacks a release's files for the steps and probes of `target`, and checks all that can be checked beforehand.
pub(super) async fn prepare(
    context: &DeployContext,
    candidate: &Candidate,
    target: Environment,
    logs: Logs,
) -> Result<Rollout> {
    let folders = targets::source_folders(&target);
    let rollout = Rollout::open(context, candidate, target, folders, logs).await?;
    for deploy in &rollout.target.deploy {
        targets::of(deploy).prepare(&rollout).await?;
    }
    Ok(rollout)
}

/// Runs the steps in order, up to the first that fails.
pub(super) async fn run(rollout: &mut Rollout, steps: &[DeployStep], limit: &Limit) -> Progress {
    let mut progress = Progress::default();
    for (position, deploy) in steps.iter().enumerate() {
        if progress.failure.is_none() && limit.is_over() {
            progress.failure = Some(stopped_before(deploy, limit));
        }
        if progress.failure.is_some() {
            progress.records.push(not_run(rollout, deploy));
            continue;
        }
        if deploy.once && rollout.candidate.goes_back {
            let detail = Some("it has `once: true`, so it does not run again for an earlier release".into());
            progress.records.push(StepRecord { detail, ..not_run(rollout, deploy) });
            continue;
        }
        let StepEnd { record, failure, reached_command } = targets::of(deploy).run(rollout, limit).await;
        rollout.resolve_url();
        if !matches!(record.status, StepStatus::NotRun | StepStatus::CouldNotStart) {
            progress.started.push(StartedStep {
                position,
                deploy: deploy.clone(),
                values: rollout.values.clone(),
                reached_command,
            });
        }
        progress.records.push(record);
        progress.failure = failure;
    }
    rollout.hide_captured_values(&mut progress.records);
    progress
}

/// Records that none of the steps may run, because of `failure`.
pub(super) fn skip(rollout: &Rollout, steps: &[DeployStep], failure: Failure) -> Progress {
    let records = steps.iter().map(|deploy| not_run(rollout, deploy)).collect();
    Progress { records, failure: Some(failure), started: Vec::new() }
}

fn not_run(rollout: &Rollout, deploy: &DeployStep) -> StepRecord {
    let image = deploy.step().and_then(|step| step.image.clone());
    StepRecord { image, ..rollout.unstarted_record(&deploy.name, targets::of(deploy).words()) }
}

fn stopped_before(deploy: &DeployStep, limit: &Limit) -> Failure {
    let stopped = format!("The deploy stopped before `{}`", deploy.name);
    if limit.is_cancelled() {
        Reason::Cancelled.because(format!("{stopped}, because the job was cancelled. Re-run all jobs."))
    } else {
        Reason::DeployTimedOut.because(format!("{stopped}, because its time was up. Re-run all jobs."))
    }
}
