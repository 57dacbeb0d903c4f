//! The release job's platform in GitHub Actions, where the plan comes from another job and is only a claim.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use async_trait::async_trait;
use jiff::Timestamp;

use super::derivation;
use super::platform::{Conclusion, Platform};
use crate::evidence::{
    CommitId, ConfigStamp, Deployed, Digest, EntryRef, Failure, Grant, Holder, Intent, Outcome, Plan, Reason, Result,
    Scope, Shipment, WorkflowSteps, is_git_id,
};
use crate::ledger::{EnvironmentState, Ledger, View};
use crate::release::actions::rules::{self, Tips};
use crate::release::actions::workflow_jobs::WorkflowUse;
use crate::release::actions::{JobContext, lock, notices, publish, resumed, tags, trigger};
use crate::release::approval::clauses::{self, CurrentState};
use crate::release::approval::{Authors, EarlierApprovals, asked};
use crate::release::change::{Change, Comparison, Span};
use crate::release::concerns;
use crate::release::governing;
use crate::release::live::{self, Archive, Displacement, Losses};
use crate::release::restore::RestorePoint;
use crate::release::settings::{MergedCopy, Settings};
use crate::release::shipment::{self, Compared};
use crate::repo::Repo;
use crate::report::Report;
use crate::stages::scope::Sources;

/// A release job in a workflow run.
pub(super) struct InActions {
    context: JobContext,
    settings: Settings,
    /// The branches as they were when `settings` were read.
    first_tips: Tips,
    /// Whether the current state has been read before. The first reading reuses `first_tips`, and is as old as they are.
    has_read_state: AtomicBool,
}

impl InActions {
    pub(super) fn new(context: JobContext, settings: Settings, first_tips: Tips) -> Self {
        Self { context, settings, first_tips, has_read_state: AtomicBool::new(false) }
    }

    /// Stamps for a plan the configuration at this tip of the default branch. Returns None if it has no usable one.
    async fn config_at(&self, default_tip: &CommitId, plan: &Plan) -> Result<Option<ConfigStamp>> {
        let stamp =
            |settings: &Settings| concerns::stamp_for(settings, &plan.subject.environment, &plan.component_names());
        if *default_tip == self.first_tips.default_branch {
            return Ok(Some(stamp(&self.settings)));
        }
        match rules::find(&self.context, default_tip).await {
            Err(failure) if failure.reason == Reason::ConfigInvalid => Ok(None),
            found => Ok(found?.as_ref().map(stamp)),
        }
    }

    /// Refuses a base that is older than the event's, which would hide the revert of whatever was merged in between.
    async fn check_pull_request_base(&self, planned: &CommitId, in_event: &CommitId) -> Result<()> {
        let github = &self.context.github;
        if !github.is_ancestor(in_event, planned).await?
            && github.is_ancestor(in_event, &self.first_tips.run_branch).await?
        {
            return Err(wrong_base("a commit that is older than the pull request's base"));
        }
        Ok(())
    }
}

#[async_trait]
impl Platform for InActions {
    fn step_name(&self) -> &'static str {
        "release"
    }

    fn attempt(&self) -> u64 {
        self.context.job.own_run().attempt
    }

    fn is_hosted(&self) -> bool {
        self.context.job.is_hosted
    }

    fn check_made_here(&self, plan: &Plan) -> Result<()> {
        let job = &self.context.job;
        clauses::check_attempt(&plan.subject, job.run_attempt)?;
        if plan.outcome != Outcome::AwaitingApproval || trigger::check_only(job, &self.settings.config).is_some() {
            return Err(Reason::PlanNotReleasable.because(
                "This plan did not ask for approval, or this kind of run is only checked, so there is nothing to \
                 release. Give the release job `if: needs.plan.outputs.outcome == 'awaiting_approval'`.",
            ));
        }
        asked::check_inputs(&self.context, plan)?;
        let restore_input = self.context.inputs.restore.as_deref();
        let is_for_this_run = match &plan.intent {
            Intent::Restore { .. } => true,
            Intent::Release | Intent::Promote { .. } => {
                restore_input.is_none()
                    && plan.subject.commit == job.trigger.commit
                    && plan.subject.tag == job.trigger.tag
            }
        };
        // These ids go into the paths of requests, so a forged plan must not put anything else there.
        let has_real_commits = plan.base_commit.iter().chain([&plan.subject.commit]).all(|commit| is_git_id(commit));
        if is_for_this_run && has_real_commits {
            return Ok(());
        }
        Err(Reason::PlanForeign
            .because("The plan is for another commit or tag than this run releases. Re-run all jobs."))
    }

    async fn current_state(&self, plan: &Plan) -> Result<CurrentState> {
        let (github, event) = (&self.context.github, &self.context.job.trigger);
        let is_first = !self.has_read_state.swap(true, Ordering::Relaxed);
        let read_at = if is_first { self.first_tips.read_at } else { Timestamp::now() };
        let branches = async {
            let tips = if is_first { self.first_tips.clone() } else { rules::tips(&self.context).await? };
            let config = self.config_at(&tips.default_branch, plan).await?;
            if let Some(tag) = &event.tag {
                let tip = tags::check_again(&self.context, &self.settings.config, tag, &plan.subject.branch).await?;
                return Ok((config, true, tip));
            }
            let must_remain = if event.is_branch_run() { &event.commit } else { pull_request_base(plan)? };
            let is_branch_intact = github.is_ancestor(must_remain, &tips.run_branch).await?;
            Ok((config, is_branch_intact, tips.run_branch))
        };
        let pull_request = async {
            match plan.subject.pull_request {
                Some(number) => github.pull_request(number).await.map(Some),
                None => Ok(None),
            }
        };
        let ((config, is_branch_intact, branch_tip), pull_request) = tokio::try_join!(branches, pull_request)?;
        Ok(CurrentState { read_at, pull_request, is_branch_intact, branch_tip, config })
    }

    async fn compare(&self, plan: &Plan) -> Result<Comparison> {
        let (github, head) = (&self.context.github, &plan.subject.commit);
        if !self.context.job.trigger.is_branch_run() {
            Comparison::of_pull_request(github, pull_request_base(plan)?, head).await
        } else if matches!(plan.intent, Intent::Restore { .. }) {
            Comparison::of_restore(github, plan.base_commit.as_ref(), head).await
        } else {
            Comparison::of_branch(github, plan.base_commit.as_ref(), head).await
        }
    }

    async fn check_base(&self, plan: &Plan, comparison: &mut Comparison, ledger: &Ledger, view: &View) -> Result<()> {
        if let Some(pull) = &self.context.job.trigger.pull_request {
            // A merge base is an ancestor of the planned base, which is all that the check would ask GitHub.
            if comparison.history.merge_base.as_ref() == Some(&pull.base.sha) {
                return Ok(());
            }
            return self.check_pull_request_base(pull_request_base(plan)?, &pull.base.sha).await;
        }
        if let Some(base) = &comparison.base {
            return check_was_released(base, plan, ledger, view).await;
        }
        // The plan is compared with nothing. It has the lenience of a first release only while nothing is live.
        if comparison.span == Span::WholeBranch
            && let Some(live) = view.state.latest_commit()
        {
            comparison.span = Span::ReplacedBranch;
            if let Some(since) = self.context.github.history(live, &comparison.head).await? {
                comparison.span = Span::SinceLive;
                let unnamed = self.context.github.unnamed_authors(&since, &plan.subject.branch).await?;
                comparison.history.people.extend(unnamed.people().cloned());
                comparison.history.people.extend(since.people);
                comparison.history.logins.extend(since.logins);
                comparison.history.is_complete &= since.is_complete;
            }
        }
        Ok(())
    }

    async fn authors(&self, comparison: &Comparison) -> Result<Authors> {
        Authors::read(&self.context, comparison.span, &comparison.history).await
    }

    async fn remaining_authors(
        &self,
        plan: &Plan,
        comparison: &Comparison,
        repo: &Repo,
        archive: &Archive,
        view: &View,
    ) -> Result<Option<Authors>> {
        let earlier = EarlierApprovals {
            context: &self.context,
            settings: &self.settings,
            environment: &plan.subject.environment,
            archive,
            view,
            repo,
            span: comparison.span,
            base: comparison.base.as_ref(),
            history: &comparison.history,
            overrides_freeze: plan.freeze_override.is_some(),
        };
        earlier.remaining_authors().await
    }

    async fn shipment(&self, Comparison { span, base, head, history }: &Comparison) -> Option<Shipment> {
        Some(shipment::read(&self.context, Compared { span: *span, base: base.as_ref(), head, history }).await)
    }

    async fn check_own_copy(&self, change: &Change) -> Result<()> {
        if change.span != Span::PullRequest {
            return Ok(());
        }
        let merged = MergedCopy::Valid(self.settings.clone());
        let run = governing::decide(&self.context, &self.first_tips.default_branch, merged, Some(change)).await?;
        if run.check_only.is_some() || run.proposal.is_some_and(|proposal| proposal.fault().is_some()) {
            return Err(derivation::mismatch("what the change does to the configuration"));
        }
        Ok(())
    }

    async fn check_own_steps(&self, release: &WorkflowUse<'_>, bound: &[WorkflowSteps]) -> Result<()> {
        release.check_this_job(&self.context, bound).await
    }

    fn default_branch<'a>(&'a self, _: &'a Plan) -> &'a str {
        &self.context.job.trigger.default_branch
    }

    fn run_commit<'a>(&'a self, _: &'a Plan) -> &'a CommitId {
        &self.context.job.trigger.commit
    }

    async fn losses(
        &self,
        plan: &Plan,
        change: &Change,
        sources: &Sources,
        tip: &CommitId,
        state: &EnvironmentState,
    ) -> Result<Losses> {
        let (github, subject) = (&self.context.github, &plan.subject);
        let rules = self.settings.source_rules(&subject.branch);
        Displacement { github, subject, change, rules: &rules, branch_tip: tip, sources }.read(state).await
    }

    async fn check_not_reverted(&self, plan: &Plan, change: &Change, scope: &Scope, tip: &CommitId) -> Result<()> {
        // A tag picks its commit on purpose, whatever the branch has done since. Deleting the tag takes it back.
        if self.context.job.trigger.tag.is_some() {
            return Ok(());
        }
        let rules = self.settings.source_rules(&plan.subject.branch);
        live::check_not_reverted(&self.context.github, change, &rules, scope, tip).await
    }

    async fn artifact_expiry(&self, digest: &Digest) -> Option<Timestamp> {
        let found = self.context.github.find_artifact(self.context.job.run_id, &Deployed::artifact_name(digest)).await;
        found.ok()??.expires_at
    }

    async fn wait_for_lock(&self, ledger: &Ledger, view: &mut View, digest: &Digest, until: Instant) -> Result<()> {
        lock::wait(&self.context, ledger, view, digest, until).await
    }

    fn holder(&self, grant: &Grant, deadline: Timestamp) -> Holder {
        let job_id = grant.oidc_claims.as_ref().and_then(|claims| claims.get("check_run_id")?.as_str()?.parse().ok());
        Holder { job: self.context.job.key.clone(), job_id, run: grant.spent_in, deadline }
    }

    fn entry_url(&self, entry: &EntryRef) -> Option<String> {
        Some(self.context.entry_url(&self.settings.config, entry))
    }

    async fn publish(&self, conclusion: Conclusion<'_>) {
        let Conclusion { subject, digest, ending, plan, receipt, entry, is_news, displaced } = conclusion;
        // The run that took the plan up first reports on it.
        if resumed::was_second(&self.context, ending) {
            return;
        }
        let run_url = self.context.job.run_url(subject.run_id);
        let report = Report { subject, digest, ending, plan, receipt, entry, run_url };
        publish::ending(&self.context, &report, is_news).await;
        notices::post(&self.context, &report, displaced).await;
    }
}

fn pull_request_base(plan: &Plan) -> Result<&CommitId> {
    plan.base_commit.as_ref().ok_or_else(|| wrong_base("nothing, though a pull request has a base"))
}

/// Refuses a branch's plan that is compared with a commit which was never released to its environment.
async fn check_was_released(base: &CommitId, plan: &Plan, ledger: &Ledger, view: &View) -> Result<()> {
    if view.state.last_verified().values().any(|release| release.commit == *base) {
        return Ok(());
    }
    // Another release may have replaced that commit during the wait, so its receipt is looked up.
    if let Some(replaced) = plan.replaces.values().find(|release| release.commit == *base) {
        match RestorePoint::find(ledger, view, &plan.subject.environment, &replaced.digest).await {
            Ok(found) if found.receipt.subject.commit == *base => return Ok(()),
            Err(failure) if failure.reason != Reason::RestoreInvalid => return Err(failure),
            _ => {}
        }
    }
    Err(wrong_base("a commit that the ledger does not show as released here"))
}

fn wrong_base(base: &str) -> Failure {
    Reason::PlanMismatch.because(format!(
        "The plan is compared with {base}, so it may not show all that would change. Re-run all jobs."
    ))
}
