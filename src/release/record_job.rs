//! The job that always runs: it writes the receipt that `release` did not, and gives the verdict. It runs no step.

mod waiting;

use std::time::Duration;

use super::actions::lock::{self, HolderState};
use super::actions::resumed::{self, verdict};
use super::actions::{JobContext, closed, failed_jobs, fetch_handover, publish, rules, trigger};
use super::approval::comments::Comments;
use super::approval::environment_review;
use super::plan_job::derive_verdict;
use super::receipts;
use super::settings::Settings;
use crate::evidence::{
    Digest, Ending, EntryRef, Evidence, Failure, GrantRoute, Outcome, Plan, Reason, Receipt, Result, Review, Subject,
    final_url,
};
use crate::ledger::{Ledger, Lock, View};
use crate::report::Report;

/// GitHub can list a job as running for a moment after the jobs that need it have started.
const HOLDER_CHECKS: u32 = 8;
const STEP: &str = "record";

/// Runs the workflow's `record` job for the plan with this digest.
pub async fn record(context: &JobContext, digest: Option<&Digest>) -> Result<Ending> {
    if let Some(pull) = closed::pull_request(context) {
        return closed::verdict(context, pull).await;
    }
    if digest.is_none() && context.job.resumed.is_some() {
        return Ok(resumed::idle(context, "The `resume` job found no plan to release, so there is nothing to record."));
    }
    let Some(digest) = digest else { return Err(why_no_plan(context).await) };
    let was_handed_over = context.job.resumed.is_none() && context.handover.holds_plan(digest);
    let plan = fetch_handover::plan(context, context.job.run_id, digest).await;
    let plan = plan.and_then(|plan| check_owns(context, &plan.subject).map(|()| plan));
    if let Ok(plan) = &plan
        && plan.outcome.is_green_without_deploy()
    {
        check_current(context).await?;
        return Ok(repeat(context, &derive_verdict(context, plan).await?, digest));
    }
    let as_planned = || plan.as_ref().map(|plan| repeat(context, plan, digest)).map_err(Clone::clone);
    let outcome = plan.as_ref().ok().map(|plan| plan.outcome);
    if trigger::read_only(&context.job).is_some() && !outcome.is_some_and(Outcome::is_good) {
        return as_planned();
    }
    let has_failed = outcome.is_some_and(|outcome| !outcome.is_good());
    let settings = match rules::find(context, &rules::default_tip(context).await?).await {
        Ok(Some(settings)) if plan.is_err() && trigger::check_only(&context.job, &settings.config).is_some() => {
            return as_planned();
        }
        Ok(Some(settings)) => settings,
        // Without a usable configuration on the default branch, no ledger is known that could take a receipt.
        Ok(None) | Err(Failure { reason: Reason::ConfigInvalid, .. }) if has_failed => return as_planned(),
        Ok(None) => return Err(rules::missing(context)),
        Err(failure) => return Err(failure),
    };
    let subject = match &plan {
        Ok(plan) => plan.subject.clone(),
        Err(_) => trigger::subject_under(&context.job, &settings.config, &context.inputs.environment),
    };
    let recorder = Recorder {
        context,
        settings: &settings,
        subject,
        ledger: context.ledger(&settings.config),
        digest,
        plan: &plan,
        was_handed_over,
    };
    if let Ok(plan) = &plan
        && let Some(ending) = waiting::ending(context, &recorder.ledger, plan, digest).await?
    {
        return Ok(ending);
    }
    let (entry, receipt) = recorder.settle().await?;
    check_owns(context, &receipt.subject)?;

    let ending = Ending {
        digest: Some(digest.clone()),
        receipt_url: Some(context.entry_url(&settings.config, &entry)),
        url: final_url(receipt.deployment.as_ref(), receipt.rollback.as_ref()),
        ..Ending::new(receipt.outcome, receipt.failure.clone())
    };
    let report = Report {
        subject: &receipt.subject,
        digest,
        ending: &ending,
        plan: plan.as_ref().ok(),
        receipt: Some(&receipt),
        entry: Some(&entry),
        run_url: context.job.run_url(context.job.run_id),
    };
    // Without the plan, this report would replace a fuller one from the release job.
    publish::ending(context, &report, plan.is_ok() || receipt.deployment.is_none()).await;
    if context.job.resumed.is_some() {
        verdict::rerun(context, digest).await.unwrap_or_else(|failure| context.warn(&failure));
    }
    Ok(ending)
}

/// Ends as a plan that needs no receipt does, and repeats its report in the job's summary.
fn repeat(context: &JobContext, plan: &Plan, digest: &Digest) -> Ending {
    let ending = Ending::of_plan(plan, digest);
    publish::summary(context, &Report::of_plan(plan, digest, &ending, context.job.run_url(context.job.run_id)));
    ending
}

/// Explains a plan job that gave no digest.
async fn why_no_plan(context: &JobContext) -> Failure {
    if let Some(cause) = failed_jobs::cause(context, None).await {
        return cause;
    }
    // No plan can be made while the configuration is invalid, whatever else went wrong.
    let settings = async { rules::find(context, &rules::default_tip(context).await?).await };
    match settings.await {
        Err(failure) if failure.reason == Reason::ConfigInvalid => failure,
        _ => Reason::JobEnded
            .because("The plan job ended without a plan, so nothing was deployed. Its log has the cause."),
    }
}

/// Explains a plan that nobody rejected, and whose release job left no receipt.
async fn why_no_deploy(context: &JobContext, plan: &Plan, digest: &Digest) -> Failure {
    failed_jobs::cause(context, Some(digest)).await.unwrap_or_else(|| {
        if plan.grant_route == GrantRoute::RulesInOwnRun {
            return Reason::JobEnded.because(
                "The rules approved this plan for its own run to release, and no job of that run reached the deploy. \
                 Nothing was deployed. Check that this workflow has a release job with `if: \
                 needs.plan.outputs.outcome == 'approved'`. If it has, re-run all jobs.",
            );
        }
        let mut causes = "the review expired, the run was cancelled, or the job crashed.".to_owned();
        if context.job.run_attempt > 1 {
            causes += " It may also have been rejected before this re-run, since a re-run hides earlier reviews.";
        }
        Reason::JobEnded.because(format!(
            "The release job never reached its deploy: {causes} Nothing was deployed. Re-run all jobs to ask again."
        ))
    })
}

fn check_owns(context: &JobContext, subject: &Subject) -> Result<()> {
    trigger::check_owns(&context.job, &context.inputs.environment, subject)
}

/// Refuses to repeat a good verdict for a pull request that has changed.
///
/// A re-run gets its first event again, so an old run could otherwise put a fresh green on a changed pull request.
async fn check_current(context: &JobContext) -> Result<()> {
    let Some(then) = &context.job.trigger.pull_request else { return Ok(()) };
    let now = context.github.pull_request(then.number).await?;
    let fix = "Its newest run gives the verdict; push again if there is none.";
    if now.base.branch != then.base.branch {
        Err(Reason::BaseChanged.because(format!("The pull request's base is now `{}`. {fix}", now.base.branch)))
    } else if then.draft && !now.draft {
        Err(Reason::NoLongerDraft
            .because(format!("This run checked a draft, and the pull request is now ready for review. {fix}")))
    } else {
        Ok(())
    }
}

struct Recorder<'a> {
    context: &'a JobContext,
    /// The plan's subject, or this run's own if there is no plan.
    subject: Subject,
    settings: &'a Settings,
    ledger: Ledger,
    digest: &'a Digest,
    plan: &'a Result<Plan>,
    /// Whether the job found the plan in its handover folder.
    was_handed_over: bool,
}

impl Recorder<'_> {
    /// The digest's final receipt, written now if it was owed.
    async fn settle(&self) -> Result<(EntryRef, Receipt)> {
        let mut view = self.ledger.view_of(&self.subject.target(), Some(self.digest)).await?;
        for _ in 0..receipts::MAX_RACES {
            let latest = match view.receipt() {
                Some(entry) => Some((self.ledger.read_receipt(&view, &entry).await?, entry)),
                None => None,
            };
            self.fetch_kept_receipts(&view, latest.as_ref().map(|(receipt, _)| receipt)).await;
            let owed = self.owed(&view, latest.as_ref().map(|(receipt, _)| receipt)).await?;
            match (owed, latest) {
                (Some(receipt), _) => {
                    if let Some(entry) = receipts::commit(&self.ledger, &mut view, &receipt).await? {
                        return Ok((entry, receipt));
                    }
                }
                (None, Some((receipt, entry))) => return Ok((entry, receipt)),
                (None, None) => {
                    return Err(Reason::PlanForeign.because(
                        "This digest is being deployed to another environment. Give this job the same `environment` \
                         input as the plan job.",
                    ));
                }
            }
        }
        Err(receipts::too_busy())
    }

    /// Fetches the receipts that a failed release job uploaded, if one could matter and none is in the folder.
    async fn fetch_kept_receipts(&self, view: &View, latest: Option<&Receipt>) {
        let context = self.context;
        let could_matter = match view.started() {
            // The folder may be the plan job's own, on a runner that keeps its workspace.
            Some(_) => latest.is_none_or(receipts::is_guess),
            None => !self.was_handed_over && !self.plan.as_ref().is_ok_and(|plan| plan.failure.is_some()),
        };
        if could_matter
            && context.handover.kept_receipts(self.digest).is_empty()
            && let Err(failure) = fetch_handover::kept_receipts(context, self.digest).await
        {
            // The lock must still be freed. A re-run of this job amends the receipt.
            context.warn(&failure);
        }
    }

    async fn owed(&self, view: &View, latest: Option<&Receipt>) -> Result<Option<Receipt>> {
        // A kept receipt must name the `started` entry, whose hash the plan job could not have known.
        let started = view.started();
        let kept = self.context.handover.kept_receipts(self.digest).into_iter().rfind(|receipt| {
            let may_claim = match started {
                Some(_) => receipt.deployment.is_some(),
                None => matches!(
                    receipt.outcome,
                    Outcome::Refused | Outcome::Rejected | Outcome::Interrupted | Outcome::Error
                ),
            };
            may_claim && receipt.started == started && check_owns(self.context, &receipt.subject).is_ok()
        });
        if let Some(lock) = view.state.lock.as_ref().filter(|lock| lock.digest == *self.digest) {
            check_owns(self.context, &lock.subject)?;
            if kept.is_some() {
                return Ok(kept);
            }
            self.check_holder_ended(lock).await?;
            return receipts::abandoned(&self.ledger, view, lock, self.plan.as_ref().ok(), STEP).await.map(Some);
        }
        if started.is_some() {
            return Ok(if latest.is_some_and(receipts::is_guess) { kept } else { None });
        }
        // An earlier try of this job may have failed to download the plan, which it then could not describe.
        let was_blind =
            |latest: &Receipt| latest.plan.is_none() && latest.written_by.ends_with(STEP) && self.plan.is_ok();
        match latest.filter(|latest| check_owns(self.context, &latest.subject).is_ok() && !was_blind(latest)) {
            Some(latest) => Ok(kept.filter(|kept| kept.ended_at > latest.ended_at)),
            None if kept.is_some() => Ok(kept),
            None => self.undeployed().await.map(Some),
        }
    }

    /// This job needs the release job, so that has ended, unless GitHub says outright that it still runs.
    async fn check_holder_ended(&self, lock: &Lock) -> Result<()> {
        for _ in 0..HOLDER_CHECKS {
            if lock::holder_state(self.context, lock).await? != HolderState::Running {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        let fix = "Give the record job `needs: [plan, release]`, and re-run it once that job has ended.";
        Err(Reason::UsageInvalid.because(format!("{}, which still runs. {fix}", lock::describe(self.context, lock))))
    }

    /// Reads who has rejected the plan, in the place where it asked.
    async fn rejections(&self, plan: &Plan) -> Result<Vec<Review>> {
        let context = self.context;
        if plan.grant_route.is_review() {
            let reviews = context.github.reviews(context.job.run_id, &context.inputs.environment).await?;
            return Ok(environment_review::rejections(&plan.reviews_before, &reviews));
        }
        let approval = &self.settings.environment(&plan.subject.environment)?.1.approval;
        Ok(Comments::read(context, approval, plan, self.digest).await?.rejections)
    }

    /// The receipt of a plan whose grant was never spent.
    async fn undeployed(&self) -> Result<Receipt> {
        let context = self.context;
        let plan = self.plan.as_ref().ok();
        let mut rejections = Vec::new();
        let ending = match self.plan {
            Err(failure) => failure.clone().into(),
            Ok(plan) if plan.failure.is_some() && !plan.outcome.is_good() => Ending::of_plan(plan, self.digest),
            Ok(plan) => {
                rejections = self.rejections(plan).await?;
                match rejections.first() {
                    Some(review) => environment_review::rejection(review).into(),
                    None => why_no_deploy(context, plan, self.digest).await.into(),
                }
            }
        };
        let receipt = receipts::draft(
            &self.subject,
            self.digest,
            plan,
            &ending.masked(|text| context.console.masked(text)),
            &Evidence::handed_over(plan),
            STEP,
        );
        Ok(Receipt { rejections: receipts::masked_reviews(&context.console, rejections), ..receipt })
    }
}
