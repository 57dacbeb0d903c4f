//! What the release job needs from the place where it runs.

use std::time::Instant;

use async_trait::async_trait;

use crate::evidence::{
    CommitId, Digest, Displaced, Ending, EntryRef, Grant, Holder, Plan, Reason, Receipt, Result, Scope, Shipment,
    Subject, WorkflowSteps,
};
use crate::ledger::{EnvironmentState, Ledger, View};
use crate::release::actions::workflow_jobs::WorkflowUse;
use crate::release::approval::Authors;
use crate::release::approval::clauses::CurrentState;
use crate::release::change::{Change, Comparison};
use crate::release::live::{Archive, Losses};
use crate::repo::Repo;
use crate::stages::scope::Sources;

/// Where a release job runs: GitHub Actions, or the demo's own machine.
#[async_trait]
pub(super) trait Platform: Send + Sync {
    /// Returns the name that receipts give for their writer.
    fn step_name(&self) -> &'static str;

    /// Returns which attempt of its run this job belongs to.
    fn attempt(&self) -> u64;

    /// Tells whether the machine is thrown away after the job.
    fn is_hosted(&self) -> bool;

    /// Refuses a plan that this run, and this attempt of it, cannot have made.
    fn check_made_here(&self, plan: &Plan) -> Result<()>;

    /// Reads what may have changed since the plan was made.
    async fn current_state(&self, plan: &Plan) -> Result<CurrentState>;

    /// Works out again what lies between the commits that the plan says it compares.
    async fn compare(&self, plan: &Plan) -> Result<Comparison>;

    /// Refuses a plan that was compared with a commit of its own choosing, which could hide changes and their authors.
    async fn check_base(&self, plan: &Plan, comparison: &mut Comparison, ledger: &Ledger, view: &View) -> Result<()>;

    /// Returns everyone who took part in what is released.
    async fn authors(&self, comparison: &Comparison) -> Result<Authors>;

    /// Returns the authors whose work nobody else has approved before, or None if that is all of them.
    async fn remaining_authors(
        &self,
        plan: &Plan,
        comparison: &Comparison,
        repo: &Repo,
        archive: &Archive,
        view: &View,
    ) -> Result<Option<Authors>>;

    /// Works out whose work a release carries, if this place has pull requests and accounts.
    async fn shipment(&self, comparison: &Comparison) -> Option<Shipment>;

    /// Refuses a pull request that changes only the configuration, or whose own copy of it is invalid.
    async fn check_own_copy(&self, _change: &Change) -> Result<()> {
        Ok(())
    }

    /// Refuses a job whose own steps do not fit the release, or are not among those that the plan binds.
    async fn check_own_steps(&self, _release: &WorkflowUse<'_>, _bound: &[WorkflowSteps]) -> Result<()> {
        Err(Reason::UsageInvalid.because("An `external` step runs only in GitHub Actions."))
    }

    /// Returns the name of the default branch. Outside GitHub there is only the plan's own.
    fn default_branch<'a>(&'a self, plan: &'a Plan) -> &'a str {
        &plan.subject.branch
    }

    /// Returns the commit that the run was started on. For a restore that is not the one which it deploys.
    fn run_commit<'a>(&'a self, plan: &'a Plan) -> &'a CommitId;

    /// Works out whose work a deploy of `sources` takes out of the environment. `tip` is that of the base or branch.
    async fn losses(
        &self,
        plan: &Plan,
        change: &Change,
        sources: &Sources,
        tip: &CommitId,
        state: &EnvironmentState,
    ) -> Result<Losses>;

    /// Refuses a branch's release whose change the branch has since taken back.
    async fn check_not_reverted(&self, plan: &Plan, change: &Change, scope: &Scope, tip: &CommitId) -> Result<()>;

    /// Returns when the handover's artifact expires, if that can be told.
    async fn artifact_expiry(&self, digest: &Digest) -> Option<jiff::Timestamp>;

    /// Returns once `view` shows that the environment's lock is free.
    async fn wait_for_lock(&self, ledger: &Ledger, view: &mut View, digest: &Digest, until: Instant) -> Result<()>;

    /// Describes this job, so that a later one can tell whether it still runs.
    fn holder(&self, grant: &Grant, deadline: jiff::Timestamp) -> Holder;

    /// Returns the web page of a ledger entry, if it has one.
    fn entry_url(&self, entry: &EntryRef) -> Option<String>;

    /// Tells people how the release ended.
    async fn publish(&self, conclusion: Conclusion<'_>);
}

/// How a release job ended, and what it has to show for it.
pub(super) struct Conclusion<'a> {
    pub(super) subject: &'a Subject,
    pub(super) digest: &'a Digest,
    pub(super) ending: &'a Ending,
    pub(super) plan: Option<&'a Plan>,
    pub(super) receipt: Option<&'a Receipt>,
    pub(super) entry: Option<&'a EntryRef>,
    /// False when an earlier try deployed this plan. Its report must stay, so only the job's own summary is written.
    pub(super) is_news: bool,
    /// The open pull requests whose deploys this release has replaced.
    pub(super) displaced: &'a [Displaced],
}
