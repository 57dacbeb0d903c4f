//! Runs a list of deploy steps in order, and records how far it got.

use serde::{Deserialize, Serialize};

use super::candidate::Candidate;
use super::limit::Limit;
use super::rollout::{DeployContext, Rollout};
use super::targets::{self, StepEnd};
use crate::config::{DeployStep, Environment};
use crate::evidence::{Failure, Reason, Result, StepRecord, StepStatus};
use crate::step::{Logs, Values};

/// How far a list of steps got.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Progress {
    /// A record for every step, those that never ran included. While the steps wait, it ends before the one
    /// that they wait for.
    pub(super) records: Vec<StepRecord>,
    pub(super) failure: Option<Failure>,
    /// The steps that may have changed the target, in the order in which they ran.
    pub(super) started: Vec<StartedStep>,
    /// Whether the next step is the `external` one, and the workflow has yet to carry it out.
    pub(super) waits_for_workflow: bool,
}

/// A step that began, and so may have changed the target.
#[derive(Clone, Serialize, Deserialize)]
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

/// Runs the steps that `progress` has not reached, in order, up to the first that fails or waits for the workflow.
pub(super) async fn run(
    rollout: &mut Rollout,
    steps: &[DeployStep],
    mut progress: Progress,
    limit: &Limit,
) -> Progress {
    let reached = progress.records.len();
    progress.waits_for_workflow = false;
    for (position, deploy) in steps.iter().enumerate().skip(reached) {
        let is_external = deploy.external_folder().is_some();
        // What the workflow has already done is recorded even if the time is up, since it may have changed the target.
        let is_reported = is_external && rollout.workflow_turn.is_some();
        if progress.failure.is_none() && limit.is_over() && !is_reported {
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
        if is_external && !is_reported {
            progress.waits_for_workflow = true;
            break;
        }
        // The files were unpacked before the target last changed, and tools such as `aws s3 sync` skip older files.
        if deploy.step().is_some() && progress.started.iter().all(|started| started.deploy.step().is_none()) {
            rollout.session.renew_times().await;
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
    if !progress.waits_for_workflow {
        let passed = steps.iter().zip(&progress.records).filter(|(_, record)| record.status == StepStatus::Passed);
        for deploy in Vec::from_iter(passed.map(|(deploy, _)| deploy)) {
            targets::of(deploy).after_all_steps(rollout, progress.failure.is_none() && !limit.is_over()).await;
        }
    }
    rollout.hide_captured_values(&mut progress.records);
    progress
}

/// Records that none of the steps may run, because of `failure`.
pub(super) fn skip(rollout: &Rollout, steps: &[DeployStep], failure: Failure) -> Progress {
    let records = steps.iter().map(|deploy| not_run(rollout, deploy)).collect();
    Progress { records, failure: Some(failure), ..Progress::default() }
}

/// Returns a record for every step. One that waits for the workflow is shown as cut short, which is true if no `finish`
/// ever reports on it.
pub(super) fn all_records(rollout: &Rollout, steps: &[DeployStep], progress: &Progress) -> Vec<StepRecord> {
    let mut records = progress.records.clone();
    let mut unreached = steps.iter().skip(records.len()).map(|deploy| not_run(rollout, deploy));
    records.extend(unreached.next().map(|waiting| StepRecord {
        status: StepStatus::Interrupted,
        detail: Some("it was left to the workflow's own steps, and their result is not known".into()),
        ..waiting
    }));
    records.extend(unreached);
    rollout.hide_captured_values(&mut records);
    records
}

fn not_run(rollout: &Rollout, deploy: &DeployStep) -> StepRecord {
    let image = deploy.step().and_then(|step| step.image.clone());
    let external = deploy.external_folder().is_some();
    StepRecord { image, external, ..rollout.unstarted_record(&deploy.name, targets::of(deploy).words()) }
}

fn stopped_before(deploy: &DeployStep, limit: &Limit) -> Failure {
    let stopped = format!("The deploy stopped before `{}`", deploy.name);
    if limit.is_cancelled() {
        Reason::Cancelled.because(format!("{stopped}, because the job was cancelled. Re-run all jobs."))
    } else {
        Reason::DeployTimedOut.because(format!("{stopped}, because its time was up. Re-run all jobs."))
    }
}
