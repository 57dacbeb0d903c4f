//! Puts an approved release on its target, verifies it, and takes it back if either fails.

mod capture;
mod directory;
mod limit;
mod rollback;
mod rollout;
mod tree;
mod verify;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use directory::compare_current;
use limit::Limit;
use rollout::{Progress, Rollout, Site};
use tree::Tree;

use crate::config::{DeployAction, Environment, ProbeTarget};
use crate::evidence::{BuildResult, DeployRecord, Reason, Result, RollbackRecord, Verification};
use crate::repo::Repo;
use crate::step::{Logs, Runner};

/// What copying a `directory`, or unpacking a release's files, may take.
const FILE_WORK_SECONDS: u64 = 600;

/// A commit and its built files.
#[derive(Debug, Clone)]
pub struct Candidate {
    pub commit: String,
    pub digest: String,
    pub pull_request: Option<u64>,
    pub components: Vec<String>,
    /// Holds the builds' archives, already checked by hash.
    pub handover: PathBuf,
    pub builds: Vec<BuildResult>,
    /// Its built files are gone, so it can be neither deployed again nor compared with the target's files.
    pub is_expired: bool,
}

/// Refuses, while there is still nothing to approve, a target that cannot work on this runner.
pub fn check_runtime(target: &Environment, host_steps: bool, hosted_runner: bool) -> Result<()> {
    const USE_HOST: &str = "use the host action, release-sentinel/host";
    let refuse = |message: String| Err(Reason::ConfigInvalid.because(message));
    for deploy in target.deploy.iter().filter(|deploy| matches!(deploy.action, DeployAction::Directory { .. })) {
        let name = &deploy.name;
        if hosted_runner {
            return refuse(format!(
                "`{name}` is a `directory` step, but a GitHub-hosted runner's disk is thrown away after the job. Run \
                 the workflow on a self-hosted runner, or deploy with a command."
            ));
        }
        if !host_steps {
            return refuse(format!(
                "`{name}` is a `directory` step, but the container action cannot keep files; {USE_HOST}."
            ));
        }
    }
    if let Some(step) = target.steps().find(|step| step.image.is_none() && !host_steps) {
        return refuse(format!(
            "The deploy step or probe `{}` has no `image`, and the container action cannot see the runner's \
             programs. Give it an `image`, or {USE_HOST}.",
            step.argv.join(" ")
        ));
    }
    target.check_values().or_else(|cause| {
        refuse(format!(
            "With only this release's steps, {cause}. A step that captures or pushes needs the `components` of \
             everything that uses its value."
        ))
    })
}

pub struct Deployer {
    site: Site,
    target: Environment,
    candidate: Candidate,
    logs: Logs,
    present: Option<Rollout>,
    earlier: Vec<rollback::Earlier>,
    /// Set by `deploy`, for everything after it.
    limit: Limit,
    baseline: verify::Baseline,
    progress: Progress,
}

impl Deployer {
    /// `target` holds only the steps and probes of the candidate's components.
    pub fn new(
        runner: Runner,
        repo: Repo,
        environment_name: String,
        target: Environment,
        candidate: Candidate,
        logs: Logs,
    ) -> Self {
        Self {
            limit: Limit::new(Instant::now(), runner.cancel().clone()),
            site: Site { runner, repo, environment: environment_name },
            target,
            candidate,
            logs,
            present: None,
            earlier: Vec::new(),
            baseline: verify::Baseline::default(),
            progress: Progress::default(),
        }
    }

    /// Does everything that can fail without touching the target.
    pub async fn prepare(&mut self) -> Result<()> {
        self.check_variables()?;
        let source = self.site.export(&self.candidate.commit).await?;
        let present =
            Rollout::open(&self.site, &self.candidate, source, self.target.clone(), self.logs.clone()).await?;
        for deploy in &self.target.deploy {
            if let DeployAction::Push { repository, .. } = &deploy.action {
                self.site.runner.check_push(present.expand(repository).as_ref().unwrap_or(repository)).await?;
            }
        }
        self.present = Some(present);
        Ok(())
    }

    /// Takes the releases to go back to, oldest first, each with the components that it is the last verified release of.
    pub async fn prepare_rollback(&mut self, earlier: Vec<Candidate>) -> Result<()> {
        self.earlier.clear();
        for mut candidate in earlier {
            candidate.components.retain(|name| self.candidate.components.contains(name));
            if !candidate.components.is_empty() {
                let source = self.site.export(&candidate.commit).await?;
                self.earlier.push(rollback::Earlier { candidate, source });
            }
        }
        Ok(())
    }

    /// The most that the deploy, its verification and a rollback can take.
    pub fn budget(&self) -> Duration {
        let rollout = |target: &Environment| {
            let steps = target.deploy.iter().map(|deploy| match &deploy.action {
                DeployAction::Run { step, undo, .. } => step.timeout_seconds * (1 + u64::from(undo.is_some())),
                DeployAction::Push { timeout_seconds, .. } => *timeout_seconds,
                DeployAction::Directory { .. } => 2 * FILE_WORK_SECONDS,
            });
            steps.sum::<u64>() + verify::most_seconds(target) + FILE_WORK_SECONDS
        };
        let earlier = self.earlier.iter().map(|earlier| self.target.for_components(&earlier.candidate.components));
        Duration::from_secs(rollout(&self.target) + earlier.map(|target| rollout(&target)).sum::<u64>())
    }

    /// Reads what must not change, then runs the steps. Nothing of this release runs past `deadline`.
    pub async fn deploy(&mut self, deadline: Instant) -> DeployRecord {
        self.limit = Limit::new(deadline, self.site.runner.cancel().clone());
        let Some(present) = &mut self.present else {
            let failure = Reason::DeployFailed.because("The deploy was not prepared, so no step ran.");
            return DeployRecord { failure: Some(failure), ..DeployRecord::default() };
        };
        let steps = &self.target.deploy;
        self.progress = match verify::Baseline::read(present, &self.limit).await {
            Ok(baseline) => {
                self.baseline = baseline;
                present.run(steps, &self.limit).await
            }
            Err(failure) => present.skip(steps, failure),
        };
        DeployRecord {
            steps: self.progress.records.clone(),
            url: present.url(),
            failure: self.progress.failure.clone(),
        }
    }

    pub async fn verify(&mut self) -> Verification {
        let Some(present) = &self.present else {
            return verify::nothing_deployed();
        };
        let mut dimensions = verify::release(present, &self.limit).await;
        dimensions.push(self.baseline.compare(present, "after", &self.limit).await);
        Verification::new(dimensions)
    }

    pub async fn roll_back(&mut self) -> RollbackRecord {
        let Some(present) = self.present.as_ref().filter(|_| self.progress.started().next().is_some()) else {
            return rollback::nothing_to_undo();
        };
        let Self { site, logs, earlier, limit, baseline, progress, .. } = &*self;
        let components = &self.candidate.components;
        rollback::Rollback { site, logs, present, components, progress, earlier, baseline, limit }.run().await
    }

    fn check_variables(&self) -> Result<()> {
        let runner = &self.site.runner;
        self.target.steps().try_for_each(|step| runner.check_variables(step))?;
        self.target.verify.values().flatten().try_for_each(|probe| match &probe.target {
            ProbeTarget::Url(probe) => verify::variables(runner, probe).map(drop),
            ProbeTarget::Step(_) => Ok(()),
        })
    }
}
