//! The release job's work before it asks for the lock: deriving the plan again, and unpacking the files that the deploy
//! and a rollback need. Nothing here touches the target.

use std::path::PathBuf;
use std::time::Instant;

use super::derivation;
use super::input::ReleaseInput;
use crate::config::Dimension;
use crate::evidence::{BuildResult, Intent, Plan, Reason, Result, Rollback};
use crate::ledger::View;
use crate::release::actions::workflow_jobs::WorkflowUse;
use crate::release::assessment::Assessment;
use crate::release::change::{Change, Comparison};
use crate::release::handover::Handover;
use crate::release::live::{Goal, Inquiry, RollbackOutlook};
use crate::release::restore::RestorePoint;
use crate::release::reuse::{self, Tested};
use crate::repo::Repo;
use crate::stages::checkout::Checkout;
use crate::stages::deploy::{
    self, Candidate, DeployContext, PreparedDeploy, PreparedRollback, ReplacedReleases, RunnerKind, SavedDeploy,
    StartedDeploy, WayBack,
};
use crate::step::Logs;
use crate::support::blocking;

/// One plan, on its way to a deploy.
pub(super) struct Preparation<'a> {
    pub(super) input: &'a ReleaseInput,
    pub(super) plan: &'a Plan,
    pub(super) repo: Repo,
    checkout: Checkout,
}

/// What this job has worked out for itself, and found the plan to agree with.
pub(super) struct Derived {
    pub(super) change: Change,
    pub(super) assessment: Assessment,
    pub(super) goal: Goal,
}

impl<'a> Preparation<'a> {
    pub(super) fn new(input: &'a ReleaseInput, plan: &'a Plan) -> Result<Self> {
        let repo = input.repo.clone()?;
        let checkout = Checkout::new(repo.clone(), input.runner.clone(), input.settings.config.clone());
        Ok(Self { input, plan, repo, checkout })
    }

    /// Checks the handover's files, and derives the scope, findings and steps again.
    pub(super) async fn derive(&self, comparison: Comparison, view: &View) -> Result<Derived> {
        let (input, plan) = (self.input, self.plan);
        let settings = &input.settings;
        let checking_files = {
            let (config, handover, plan) = (settings.config.clone(), input.handover.clone(), plan.clone());
            blocking(move || {
                handover.check_files(&plan)?;
                derivation::check_outputs(&plan, &config, &handover)
            })
        };
        let assessing = async {
            let change = comparison.fetch(self.repo.clone()).await?;
            let rules = settings.source_rules(&plan.subject.branch);
            let assessing = Assessment::of(&change, settings, Some(rules), input.runner.console());
            let (assessment, ()) = tokio::try_join!(assessing, input.platform.check_own_copy(&change))?;
            Ok((change, assessment))
        };
        let ((), (change, mut assessment)) = tokio::try_join!(checking_files, assessing)?;
        let goal = self.goal(&assessment, view).await?;
        // A restore can put back components that today's configuration no longer has, so the goal supplies their sources.
        assessment.sources.extend(goal.sources(&plan.component_names()));
        derivation::check_derived(plan, &settings.config, &goal.environment, &assessment)?;
        derivation::check_values(plan, &goal)?;
        let values = reuse::step_values(&plan.subject, &plan.values, &plan.target);
        let tested = Tested::new(settings, &change.repo, &plan.subject, &assessment, values);
        if let Some(gate) = reuse::false_claim(plan, &tested, &input.archive, view).await? {
            return Err(derivation::mismatch(&format!("the result that it reuses for the gate `{gate}`")));
        }
        Ok(Derived { change, assessment, goal })
    }

    /// Refuses `step: release` where the workflow's own steps deploy, and a `begin` whose job does not fit the plan.
    pub(super) async fn check_workflow(&self) -> Result<()> {
        let (input, plan) = (self.input, self.plan);
        let release = WorkflowUse::of_plan(plan, input.settings.environment(&plan.subject.environment)?.1);
        if input.handoff.is_some() {
            input.platform.check_own_steps(&release, &plan.workflows).await
        } else if release.needs_two_halves() {
            Err(Reason::UsageInvalid.because(format!(
                "`{}` has an `external` step, which `step: release` cannot run. Put `step: begin` before the workflow's \
                 own steps, and `step: finish` after them. Nothing was deployed.",
                release.name
            )))
        } else {
            Ok(())
        }
    }

    /// Returns what the environment should hold, by the ledger as `view` has it.
    pub(super) async fn goal(&self, assessment: &Assessment, view: &View) -> Result<Goal> {
        let (input, subject) = (self.input, &self.plan.subject);
        let environment = &subject.environment;
        let sources = &assessment.sources;
        let inquiry = Inquiry {
            values: &self.plan.values,
            tag: subject.tag.as_deref(),
            settings: &input.settings,
            environment,
            sources,
            archive: &input.archive,
            view,
        };
        let Intent::Restore { digest, .. } = &self.plan.intent else { return inquiry.release_goal().await };
        let point = RestorePoint::find(input.archive.ledger(), view, environment, digest).await?;
        if point.receipt.subject.commit != subject.commit || point.receipt.subject.tag != subject.tag {
            return Err(derivation::mismatch("its commit or tag, which is not that of the receipt that it restores"));
        }
        inquiry.restore_goal(&point, &self.repo, input.platform.run_commit(self.plan)).await
    }

    /// Unpacks the release's files, and checks that its steps can run here and would see the plan's tags.
    pub(super) async fn unpack(&self, goal: &Goal, view: &View) -> Result<PreparedDeploy> {
        let (input, plan) = (self.input, self.plan);
        deploy::check_runtime(&plan.target, self.runner_kind())?;
        self.use_pins().await?;
        let planned = plan.component_names();
        let own = goal.own_builds(&planned);
        let (builds, kept_builds) =
            self.deployed_builds(goal).into_iter().partition(|build| own.contains(&build.step.name));
        let candidate = Candidate {
            commit: plan.subject.commit.clone(),
            digest: input.digest.clone(),
            pull_request: plan.subject.pull_request,
            tag: plan.subject.tag.clone(),
            components: goal.sources(&planned).into_keys().collect(),
            handover: input.handover.folder().into(),
            builds,
            kept_builds,
            values: goal.restore.as_ref().map(|restore| restore.values.clone()).unwrap_or_default(),
            goes_back: goal.restore.is_some(),
            replaced: self.replaced_releases(view).await?,
        };
        let mut deploy =
            PreparedDeploy::new(&self.deploy_context()?, &candidate, plan.target.clone(), self.logs()).await?;
        deploy.expect_changes(&plan.changes)?;
        if deploy.tags_sha256() != plan.tags_sha256.as_deref() {
            return Err(Reason::PlanOutdated.because(
                "A tag in the history of the commit or of a submodule was added, moved or deleted since the plan was \
                 made, and a deploy step or probe with `git: true` would see that. Re-run all jobs to make a new plan \
                 and get a new review.",
            ));
        }
        Ok(deploy)
    }

    /// Returns the hashes by which an identity probe could still find the releases that this one replaces.
    async fn replaced_releases(&self, view: &View) -> Result<ReplacedReleases> {
        let plan = self.plan;
        let mut replaced = ReplacedReleases {
            commits: plan.replaces.values().map(|release| release.commit.clone()).collect(),
            digests: plan.replaces.values().map(|release| release.digest.clone()).collect(),
        };
        // Only files that this plan did not build can be from the same older commit as the live ones.
        let has_earlier_builds = plan.builds.iter().any(|build| build.reused_from.is_some());
        if has_earlier_builds && plan.target.verify.contains_key(&Dimension::Identity) {
            for digest in &replaced.digests {
                let receipt = self.input.archive.receipt(view, digest).await?;
                let outputs = receipt.deployed_builds().filter_map(|build| build.output.as_ref());
                replaced.commits.extend(outputs.map(|output| output.commit.clone()));
            }
        }
        Ok(replaced)
    }

    /// Unpacks a release that `begin` saved. The workflow's steps could reach the handover, so it is checked again.
    pub(super) async fn resume(&self, saved: SavedDeploy, kept: PathBuf, deadline: Instant) -> Result<StartedDeploy> {
        let (handover, plan) = (self.input.handover.clone(), self.plan.clone());
        blocking(move || handover.check_files(&plan)).await?;
        self.use_pins().await?;
        saved.resume(self.deploy_context()?, self.repo.clone(), self.logs(), kept, deadline).await
    }

    /// Derives the promise of a rollback again, and fetches the earlier releases.
    pub(super) async fn fetch_way_back(&self, goal: &Goal, view: &View) -> Result<WayBack> {
        let (archive, plan) = (&self.input.archive, self.plan);
        let (commit, planned) = (&plan.subject.commit, plan.component_names());
        let outlook = RollbackOutlook::read(archive, view, goal, commit, &planned, self.runner_kind()).await?;
        derivation::check_rollback(plan, outlook.promise, &view.state)?;
        outlook.fetch(archive, view, &self.repo, plan.rollback == Rollback::Previous).await
    }

    /// Unpacks the earlier releases. It comes after [`Self::unpack`], so that a disk with no room for them is reported
    /// as a rollback that cannot be had, and not as a fault of this release's own files.
    pub(super) async fn unpack_way_back(&self, way_back: WayBack) -> Result<PreparedRollback> {
        PreparedRollback::new(&self.deploy_context()?, way_back, &self.logs()).await
    }

    /// Returns the plan's builds whose outputs are deployed.
    ///
    /// Which builds of other components it keeps is read from the plan, because the ledger cannot tell while another
    /// deploy holds the lock. They are held against the ledger once that lock is free.
    pub(super) fn deployed_builds(&self, goal: &Goal) -> Vec<BuildResult> {
        let planned = self.plan.component_names();
        let own = goal.own_builds(&planned);
        let is_deployed = |build: &&BuildResult| own.contains(&build.step.name) || build.reused_from.is_some();
        self.plan.builds.iter().filter(is_deployed).cloned().collect()
    }

    /// Makes each image of the release's steps stand for the digest that the plan gives it.
    async fn use_pins(&self) -> Result<()> {
        let mut pins = self.plan.images.clone();
        pins.retain(|image, _| self.plan.target.steps().any(|step| step.image.as_ref() == Some(image)));
        self.input.runner.use_pins(&pins).await
    }

    fn runner_kind(&self) -> RunnerKind {
        RunnerKind { has_host_steps: self.input.runner.host_steps(), is_hosted: self.input.platform.is_hosted() }
    }

    fn deploy_context(&self) -> Result<DeployContext> {
        let (environment, _) = self.input.settings.environment(&self.plan.subject.environment)?;
        Ok(DeployContext { runner: self.input.runner.clone(), checkout: self.checkout.clone(), environment })
    }

    fn logs(&self) -> Logs {
        Logs { handover: self.input.handover.folder().into(), folder: Handover::RELEASE_LOGS.into() }
    }
}
