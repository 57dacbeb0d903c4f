//! The job that always runs: it writes the receipt that `release` did not, and gives the verdict. It runs no step.

use std::time::Duration;

use super::lock::{self, HolderState};
use super::{Ending, Report, Site, grant, publish, receipts};
use crate::evidence::{EntryRef, Evidence, Outcome, Plan, Reason, Receipt, Result};
use crate::ledger::{Ledger, Lock, View};

/// GitHub can list a job as running for a moment after the jobs that need it have started.
const HOLDER_CHECKS: u32 = 8;

pub async fn record(site: &Site, digest: Option<&str>) -> Result<Ending> {
    let Some(digest) = digest else {
        return Err(Reason::JobEnded
            .because("The plan job ended without a plan, so nothing was deployed. Its log has the cause."));
    };
    let plan = site.handover.plan(digest).and_then(|plan| site.check_owns(&plan.subject).map(|()| plan));
    let as_planned = || {
        let plan = plan.as_ref().map_err(Clone::clone)?;
        let ending = Ending::of_plan(plan, digest);
        publish::summary(site, &Report::of_plan(plan, digest, &ending, site.job.run_url(site.job.run_id)));
        Ok(ending)
    };
    let needs_no_receipt =
        plan.as_ref().is_ok_and(|plan| matches!(plan.outcome, Outcome::Checked | Outcome::NothingToRelease));
    if needs_no_receipt || site.read_only().is_some() && !plan.as_ref().is_ok_and(|plan| plan.outcome.is_good()) {
        return as_planned();
    }
    let Some(settings) = site.find_settings(&site.default_tip().await?).await? else {
        // The pull request that adds us has no ledger to write to yet.
        return if plan.as_ref().is_ok_and(|plan| plan.failure.is_some()) {
            as_planned()
        } else {
            Err(site.config_missing())
        };
    };
    let recorder = Recorder { site, ledger: site.ledger(&settings.config), digest, plan: &plan };
    let (entry, receipt) = recorder.settle().await?;
    site.check_owns(&receipt.subject)?;

    let ending = Ending {
        digest: Some(digest.into()),
        receipt_url: Some(site.entry_url(&settings.config, &entry)),
        url: receipt.deployment.as_ref().and_then(|deployment| deployment.url.clone()),
        ..Ending::new(receipt.outcome, receipt.failure.clone())
    };
    let report = Report {
        subject: &receipt.subject,
        digest,
        ending: &ending,
        plan: plan.as_ref().ok(),
        receipt: Some(&receipt),
        entry: Some(&entry),
        run_url: site.job.run_url(site.job.run_id),
    };
    // Without the plan, this report would replace a fuller one from the release job.
    publish::ending(site, &report, plan.is_ok() || receipt.deployment.is_none()).await;
    Ok(ending)
}

struct Recorder<'a> {
    site: &'a Site,
    ledger: Ledger,
    digest: &'a str,
    plan: &'a Result<Plan>,
}

impl Recorder<'_> {
    /// The digest's final receipt, written now if it was owed.
    async fn settle(&self) -> Result<(EntryRef, Receipt)> {
        let mut view = self.ledger.view(&self.site.environment, Some(self.digest)).await?;
        for _ in 0..receipts::MAX_RACES {
            let latest = match view.receipt() {
                Some(entry) => Some((self.ledger.read_receipt(&view, &entry).await?, entry)),
                None => None,
            };
            let owed = self.owed(&view, latest.as_ref().map(|(receipt, _)| receipt)).await?;
            match (owed, latest) {
                (Some(receipt), _) => {
                    if let Some(entry) = receipts::commit(&self.ledger, &mut view, &receipt).await? {
                        return Ok((entry, receipt));
                    }
                }
                (None, Some((receipt, entry))) => return Ok((entry, receipt)),
                (None, None) => {
                    return Err(Reason::PlanForeign.because("This digest is being deployed to another environment."));
                }
            }
        }
        Err(receipts::too_busy())
    }

    async fn owed(&self, view: &View, latest: Option<&Receipt>) -> Result<Option<Receipt>> {
        // A kept receipt must name the `started` entry, whose hash the plan job could not have known.
        let started = view.started();
        let kept = self.site.handover.kept_receipts(self.digest).into_iter().rfind(|receipt| {
            let may_claim = match started {
                Some(_) => receipt.deployment.is_some(),
                None => matches!(
                    receipt.outcome,
                    Outcome::Refused | Outcome::Rejected | Outcome::Interrupted | Outcome::Error
                ),
            };
            may_claim && receipt.started == started && self.site.check_owns(&receipt.subject).is_ok()
        });
        if let Some(lock) = view.state.lock.as_ref().filter(|lock| lock.digest == self.digest) {
            self.site.check_owns(&lock.subject)?;
            if kept.is_some() {
                return Ok(kept);
            }
            self.check_holder_ended(lock).await?;
            return receipts::abandoned(&self.ledger, view, lock, self.plan.as_ref().ok(), "record").await.map(Some);
        }
        if started.is_some() {
            return Ok(kept.filter(|_| latest.is_some_and(receipts::is_guess)));
        }
        match latest.filter(|latest| self.site.check_owns(&latest.subject).is_ok()) {
            Some(latest) => Ok(kept.filter(|kept| kept.ended_at > latest.ended_at)),
            None if kept.is_some() => Ok(kept),
            None => self.undeployed().await.map(Some),
        }
    }

    /// This job needs the release job, so that has ended, unless GitHub says outright that it still runs.
    async fn check_holder_ended(&self, lock: &Lock) -> Result<()> {
        for _ in 0..HOLDER_CHECKS {
            if lock::holder_state(self.site, lock).await? != HolderState::Running {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        let fix = "Give the record job `needs: [plan, release]`, and re-run it once that job has ended.";
        Err(Reason::UsageInvalid.because(format!("{}, which still runs. {fix}", lock::describe(self.site, lock))))
    }

    /// The receipt of a plan whose grant was never spent.
    async fn undeployed(&self) -> Result<Receipt> {
        let (site, plan) = (self.site, self.plan.as_ref().ok());
        let mut rejections = Vec::new();
        let ending = match self.plan {
            Err(failure) => failure.clone().into(),
            Ok(plan) if plan.failure.is_some() && !plan.outcome.is_good() => Ending::of_plan(plan, self.digest),
            Ok(plan) => {
                rejections = grant::rejections(
                    &plan.reviews_before,
                    &site.github.reviews(site.job.run_id, &site.environment).await?,
                );
                let unreviewed = "The release job never reached its deploy: the review expired, the run was cancelled, or the job \
                                  crashed. Nothing was deployed. Re-run all jobs to ask again.";
                rejections.first().map_or_else(|| Reason::JobEnded.because(unreviewed), grant::rejection).into()
            }
        };
        let subject = plan.map_or_else(|| site.subject(&site.environment), |plan| plan.subject.clone());
        let receipt =
            receipts::draft(&subject, self.digest, plan, &ending.masked(&site.console), &Evidence::default(), "record");
        Ok(Receipt { rejections: site.masked_reviews(rejections), ..receipt })
    }
}
