//! A deploy from the moment that its files are unpacked to the end of its rollback.

use std::time::{Duration, Instant};

use super::candidate::Candidate;
use super::limit::{FILE_WORK_SECONDS, Limit};
use super::rollback::{self, RollbackRun};
use super::rollout::{DeployContext, Rollout};
use super::steps::{self, Progress};
use super::targets::{self, RunnerKind};
use super::verify;
use crate::config::{Environment, ProbeTarget};
use crate::evidence::{DeployRecord, Reason, Result, RollbackRecord, Verification};
use crate::step::{Logs, Runner};

/// Refuses a target that cannot work on this runner. The plan job asks, so that no review is wasted.
pub fn check_runtime(target: &Environment, runner: RunnerKind) -> Result<()> {
    target.deploy.iter().try_for_each(|deploy| targets::of(deploy).check_runner(runner))?;
    if let Some(step) = target.steps().find(|step| step.image.is_none() && !runner.has_host_steps) {
        return Err(Reason::ConfigInvalid.because(format!(
            "The deploy step or probe `{}` has no `image`, and the container action cannot see the runner's \
             programs. Give it an `image`, or use the host action, release-sentinel/host.",
            step.argv.join(" ")
        )));
    }
    target.check_values().map_err(|cause| {
        Reason::ConfigInvalid.because(format!(
            "With only this release's steps, {cause}. A step that captures or pushes needs the `components` of \
             everything that uses its value."
        ))
    })
}

/// A release whose files are unpacked and checked. It has no way to touch the target until it is started.
pub struct PreparedDeploy {
    context: DeployContext,
    logs: Logs,
    rollout: Rollout,
    /// The releases that a rollback goes back to, oldest first.
    previous: Vec<Candidate>,
}

impl PreparedDeploy {
    /// Does everything that can fail without touching the target. `target` has only this release's steps and probes.
    pub async fn new(context: DeployContext, candidate: &Candidate, target: Environment, logs: Logs) -> Result<Self> {
        check_variables(&context.runner, &target)?;
        let rollout = steps::prepare(&context, candidate, target, logs.clone()).await?;
        Ok(Self { context, logs, rollout, previous: Vec::new() })
    }

    /// Takes the releases that a rollback goes back to, oldest first.
    pub fn prepare_rollback(&mut self, previous: Vec<Candidate>) {
        self.previous = previous;
    }

    /// Returns the longest that the deploy, its verification and a rollback can take together.
    pub fn budget(&self) -> Duration {
        let target = &self.rollout.target;
        let rollback = self.previous.iter().map(|previous| most_seconds(&target.for_components(&previous.components)));
        Duration::from_secs(most_seconds(target) + rollback.sum::<u64>())
    }

    /// Allows the steps to run until `deadline`. Call it only once the grant is spent.
    pub fn start(self, deadline: Instant) -> StartedDeploy {
        let limit = Limit::new(deadline, self.context.runner.cancel().clone());
        StartedDeploy { prepared: self, limit, baseline: verify::Baseline::default(), progress: Progress::default() }
    }
}

/// A release that may change its target.
pub struct StartedDeploy {
    prepared: PreparedDeploy,
    limit: Limit,
    /// What the containment probes read before the first step.
    baseline: verify::Baseline,
    progress: Progress,
}

impl StartedDeploy {
    /// Reads what must not change, and then runs the steps.
    pub async fn deploy(&mut self) -> DeployRecord {
        let rollout = &mut self.prepared.rollout;
        let planned = rollout.target.deploy.clone();
        self.progress = match verify::Baseline::read(rollout, &self.limit).await {
            Ok(baseline) => {
                self.baseline = baseline;
                steps::run(rollout, &planned, &self.limit).await
            }
            Err(failure) => steps::skip(rollout, &planned, failure),
        };
        DeployRecord {
            steps: self.progress.records.clone(),
            url: rollout.url(),
            failure: self.progress.failure.clone(),
        }
    }

    pub async fn verify(&self) -> Verification {
        let rollout = &self.prepared.rollout;
        let mut dimensions = verify::release(rollout, &self.limit).await;
        dimensions.push(self.baseline.compare(rollout, "after", &self.limit).await);
        Verification::new(dimensions)
    }

    pub async fn roll_back(&mut self) -> RollbackRecord {
        if self.progress.started.is_empty() {
            return rollback::nothing_to_undo();
        }
        let run = RollbackRun {
            context: &self.prepared.context,
            logs: &self.prepared.logs,
            present: &self.prepared.rollout,
            progress: &self.progress,
            earlier: &self.prepared.previous,
            baseline: &self.baseline,
            limit: &self.limit,
        };
        run.run().await
    }
}

fn most_seconds(target: &Environment) -> u64 {
    let steps: u64 = target.deploy.iter().map(|deploy| targets::of(deploy).most_seconds()).sum();
    steps + verify::most_seconds(target) + FILE_WORK_SECONDS
}

/// Checks that every secret which a step or probe names is set, and masks each from now on.
fn check_variables(runner: &Runner, target: &Environment) -> Result<()> {
    target.steps().try_for_each(|step| runner.check_variables(step))?;
    target.verify.values().flatten().try_for_each(|probe| match &probe.target {
        ProbeTarget::Url(probe) => verify::variables(runner, probe).map(drop),
        ProbeTarget::Step(_) => Ok(()),
    })
}
