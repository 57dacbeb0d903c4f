//! A deploy from the moment that its files are unpacked to the end of its rollback.

use std::time::{Duration, Instant};

use super::candidate::Candidate;
use super::changes::{self, ApprovedChanges};
use super::limit::{FILE_WORK_SECONDS, Limit};
use super::listing::{self, FileLists};
use super::packed::PackedRollback;
use super::previous::PreparedRollback;
use super::rollback::RollbackRun;
use super::rollback_state::RollbackState;
use super::rollout::{DeployContext, Rollout};
use super::steps::{self, Progress};
use super::targets::{self, RunnerKind};
use super::verify;
use super::workflow_turn::WorkflowTurn;
use crate::config::{Environment, ProbeTarget, template};
use crate::evidence::{ChangesCheck, ChangesResult, DeployRecord, Reason, Result, RollbackRecord, Verification};
use crate::step::{Logs, Runner, Values};

/// Refuses a target that cannot work on this runner. The plan job asks, so that no review is wasted.
pub fn check_runner(target: &Environment, runner: RunnerKind) -> Result<()> {
    target.deploy.iter().try_for_each(|deploy| targets::of(deploy).check_runner(runner))?;
    if let Some(step) = target.steps().find(|step| step.image.is_none() && !runner.has_host_steps) {
        return Err(Reason::ConfigInvalid.because(format!(
            "The deploy step or probe `{}` has no `image`, and the container action cannot see the runner's \
             programs. Give it an `image`, or use the host action, release-sentinel/host.",
            step.argv.join(" ")
        )));
    }
    Ok(())
}

/// As [`check_runner`], and also refuses a target whose steps use a value that none of them makes.
pub fn check_runtime(target: &Environment, runner: RunnerKind) -> Result<()> {
    check_runner(target, runner)?;
    changes::check_job_variables(target)?;
    target.check_values().map_err(|cause| {
        Reason::ConfigInvalid.because(format!(
            "With only this release's steps, {cause}. A step that captures or pushes needs the `components` of \
             everything that uses its value."
        ))
    })
}

/// A release whose files are unpacked and checked. It has no way to touch the target until it is started.
pub struct PreparedDeploy {
    rollout: Rollout,
    approved_changes: ApprovedChanges,
}

impl PreparedDeploy {
    /// Does everything that can fail without touching the target. `target` has only this release's steps and probes.
    pub async fn new(context: &DeployContext, candidate: &Candidate, target: Environment, logs: Logs) -> Result<Self> {
        check_variables(&context.runner, &target)?;
        let rollout = steps::prepare(context, candidate, target, logs).await?;
        Ok(Self { rollout, approved_changes: ApprovedChanges::default() })
    }

    /// Checks the plan's results of the `changes` steps against the handover, and holds the deploy to them.
    pub fn expect_changes(&mut self, results: &[ChangesResult]) -> Result<()> {
        self.approved_changes = ApprovedChanges::checked(results, &self.rollout)?;
        Ok(())
    }

    /// Returns the hash of the tags that its steps and probes see, if any of them has `git: true`.
    pub fn tags_sha256(&self) -> Option<&str> {
        self.rollout.tags_sha256.as_deref()
    }

    /// Returns the lists of its files that the ledger keeps. `deployed` has the probes of all that its steps deploy.
    pub async fn file_lists(&self, deployed: &Environment) -> Result<FileLists> {
        listing::list(&self.rollout, deployed).await
    }

    /// Returns the longest that the deploy, its verification and a rollback can take together.
    pub fn budget(&self, rollback: &PreparedRollback) -> Duration {
        // An earlier release is put back a second time if an `undo` turns out not to be enough.
        let earlier: u64 = rollback.releases.iter().map(|earlier| 2 * most_seconds(&earlier.rollout.target)).sum();
        Duration::from_secs(most_seconds(&self.rollout.target) + earlier)
    }

    /// Allows the steps to run until `deadline`. Call it only once the grant is spent.
    pub fn start(self, rollback: PreparedRollback, deadline: Instant) -> StartedDeploy {
        StartedDeploy {
            limit: Limit::new(deadline, self.rollout.runner.cancel().clone()),
            rollout: self.rollout,
            approved_changes: self.approved_changes,
            changes_checks: Vec::new(),
            rollback,
            baseline: verify::Baseline::default(),
            progress: Progress::default(),
            rollback_state: RollbackState::default(),
            packed_rollback: None,
            workflow_turn: None,
        }
    }
}

/// A release that may change its target.
pub struct StartedDeploy {
    pub(super) rollout: Rollout,
    approved_changes: ApprovedChanges,
    /// The second run of the `changes` steps.
    pub(super) changes_checks: Vec<ChangesCheck>,
    pub(super) rollback: PreparedRollback,
    pub(super) limit: Limit,
    /// What the containment probes read before the first step.
    pub(super) baseline: verify::Baseline,
    pub(super) progress: Progress,
    pub(super) rollback_state: RollbackState,
    /// In a resumed deploy, `rollback` is empty until it is needed, and is then unpacked from this.
    pub(super) packed_rollback: Option<PackedRollback>,
    /// What the workflow did for the step that waits for it.
    pub(super) workflow_turn: Option<WorkflowTurn>,
}

impl StartedDeploy {
    /// Reads what must not change, checks that the deploy would do what was approved, and then runs the steps. If
    /// they were waiting for the workflow, they go on.
    pub async fn deploy(&mut self) -> DeployRecord {
        let rollout = &mut self.rollout;
        let planned = rollout.target.deploy.clone();
        rollout.workflow_turn = self.workflow_turn.take();
        let baseline = if self.progress.waits_for_workflow {
            Ok(self.baseline.clone())
        } else {
            match verify::Baseline::read(rollout, &self.limit).await {
                Ok(baseline) => self
                    .approved_changes
                    .confirm(rollout, &self.limit, &mut self.changes_checks)
                    .await
                    .map(|()| baseline),
                Err(failure) => Err(failure),
            }
        };
        self.progress = match baseline {
            Ok(baseline) => {
                self.baseline = baseline;
                steps::run(rollout, &planned, std::mem::take(&mut self.progress), &self.limit).await
            }
            Err(failure) => steps::skip(rollout, &planned, failure),
        };
        let values = self.shown_values();
        let steps_run = self.progress.started.iter().map(|step| &step.deploy);
        DeployRecord {
            captures: self.rollout.captures_of(steps_run, &values, &Vec::from_iter(&planned)),
            changes: self.changes_checks.clone(),
            steps: steps::all_records(&self.rollout, &planned, &self.progress),
            url: self.rollout.url(),
            values,
            pushed: self.rollout.pushed.iter().map(|image| self.rollout.runner.console().masked(image)).collect(),
            failure: self.progress.failure.clone(),
        }
    }

    pub async fn verify(&self) -> Verification {
        let rollout = &self.rollout;
        let mut dimensions = verify::release(rollout, &self.limit).await;
        dimensions.push(self.baseline.compare(rollout, "after", &self.limit).await);
        rollout.hide_captured_values(dimensions.iter_mut().flat_map(|found| &mut found.steps));
        Verification::new(dimensions)
    }

    /// Takes the release back. If the rollback was waiting for the workflow, it goes on.
    pub async fn roll_back(&mut self) -> RollbackRecord {
        if let Some(packed) = self.packed_rollback.take() {
            match packed.unpack().await {
                Ok(unpacked) => self.rollback = unpacked,
                Err(failure) => self.rollback_state.lose_earlier_releases(&failure),
            }
        }
        let PreparedRollback { releases, stranded, .. } = &mut self.rollback;
        let run = RollbackRun {
            failed: &self.rollout,
            progress: &self.progress,
            earlier: releases,
            stranded,
            baseline: &self.baseline,
            limit: &self.limit,
            workflow_turn: self.workflow_turn.take(),
            state: &mut self.rollback_state,
        };
        let mut record = run.run().await;
        self.rollout.hide_captured_values(&mut record.steps);
        record
    }

    /// Returns the values that the steps made and that the receipt shows anyway, in an argument or in an address.
    fn shown_values(&self) -> Values {
        let url = self.rollout.url();
        let of_probes = verify::shown_words(&self.rollout);
        let of_steps = self.progress.records.iter().flat_map(|record| &record.argv);
        let shown = Vec::from_iter(of_steps.chain(&url).chain(&of_probes));
        let withheld = self.rollout.withheld_values();
        let mut values = self.rollout.values.clone();
        values.retain(|name, value| {
            (self.rollout.target.captures(name) || name.starts_with(template::IMAGE))
                && !withheld.contains_key(name)
                && shown.iter().any(|text| text.contains(value.as_str()))
        });
        values
    }
}

fn most_seconds(target: &Environment) -> u64 {
    let steps: u64 = target.deploy.iter().map(|deploy| targets::of(deploy).most_seconds()).sum();
    let changes: u64 = target.changes.iter().map(|changes| changes.step.timeout_seconds).sum();
    changes + steps + verify::most_seconds(target) + FILE_WORK_SECONDS
}

/// Checks that every secret which a step or probe names is set, and masks each from now on.
fn check_variables(runner: &Runner, target: &Environment) -> Result<()> {
    target.steps().try_for_each(|step| runner.check_variables(step))?;
    target.verify.values().flatten().try_for_each(|probe| match &probe.target {
        ProbeTarget::Url(probe) => verify::variables(runner, probe).map(drop),
        ProbeTarget::Step(_) => Ok(()),
    })
}
