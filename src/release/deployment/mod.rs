//! The second half of a release, in GitHub Actions: from a review to a receipt.

mod admission;
mod baseline;

use std::time::Instant;

use async_trait::async_trait;

use super::{Deploying, Facts, Settings, Site, publish, receipts};
use crate::evidence::{
    DeployRecord, Ending, EntryRef, Evidence, Grant, Outcome, Plan, Reason, Receipt, Result, Review, Rollback,
    RollbackRecord, Subject, Verdict, Verification,
};
use crate::ledger::{Ledger, SigningKey, View};
use crate::repo::Repo;
use crate::report::Report;
use crate::stages::deploy::Deployer;
use crate::step::Runner;

pub struct Deployment {
    site: Site,
    settings: Settings,
    /// Read together with `settings`.
    tips: (String, String),
    subject: Subject,
    digest: String,
    /// The plan, if it hashes to the digest and is this run's.
    plan: Result<Plan>,
    restore: Option<String>,
    repo: Result<Repo>,
    ledger: Ledger,
    runner: Runner,
    view: Option<View>,
    key: Option<SigningKey>,
    rejections: Vec<Review>,
    /// Exists only once the grant is spent, so nothing else in here can deploy.
    running: Option<Running>,
}

struct Running {
    deployer: Deployer,
    started: EntryRef,
    deadline: Instant,
}

/// Those that deriving the plan again, and a rollback, will ask for if the plan is true.
fn commits_of(plan: &Plan) -> Vec<String> {
    let earlier = plan.replaces.values().filter(|_| plan.rollback != Rollback::Off).map(|release| &release.commit);
    let commits = [&plan.subject.commit, &plan.scope.merge_base].into_iter().chain(earlier);
    commits.filter(|commit| !commit.is_empty()).cloned().collect()
}

impl Deployment {
    /// A handover that cannot be used is no error yet: the refusal goes through the release, and gets its receipt.
    pub async fn open(site: Site, digest: String, restore: Option<String>) -> Result<Self> {
        let plan = site.handover.plan(&digest).and_then(|plan| site.check_owns(&plan.subject).map(|()| plan));
        let rules = async {
            let tips = site.tips().await?;
            site.settings(&tips.0).await.map(|settings| (settings, tips))
        };
        let commits = plan.as_ref().map(commits_of).unwrap_or_default();
        let (rules, repo) = tokio::join!(rules, site.repo_fetching(commits));
        let (settings, tips) = rules?;
        let subject = plan.as_ref().map_or_else(|_| site.subject(&site.environment), |plan| plan.subject.clone());
        let (ledger, runner) = (site.ledger(&settings.config), site.runner(&settings.config));
        Ok(Self {
            site,
            settings,
            tips,
            subject,
            digest,
            plan,
            restore,
            repo,
            ledger,
            runner,
            view: None,
            key: None,
            rejections: Vec::new(),
            running: None,
        })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn verdict(&self) -> Verdict {
        self.plan.as_ref().map_or(Verdict::Block, |plan| plan.verdict)
    }

    fn receipt(&self, ending: &Ending, evidence: &Evidence) -> Result<Receipt> {
        let plan = self.plan.as_ref().ok();
        let mut receipt = receipts::draft(&self.subject, &self.digest, plan, ending, evidence, "release");
        receipt.rejections = self.site.masked_reviews(self.rejections.clone());
        if let (Some(running), Some(view)) = (&self.running, &self.view) {
            receipt.started = Some(running.started.clone());
            receipt.before = view.state.last_verified();
        }
        if let (Some(key), Some(plan)) = (&self.key, plan) {
            key.sign(&mut receipt, &plan.builds)?;
        }
        Ok(receipt)
    }

    /// The receipt goes into the handover first, where `record` finds it if this job cannot finish.
    async fn commit(&self, receipt: &Receipt) -> Result<Option<EntryRef>> {
        let (handover, attempt) = (&self.site.handover, self.site.job.run_attempt);
        if let Err(failure) = handover.keep_receipt(attempt, receipt) {
            self.site.warn(&failure);
        }
        let mut view = match &self.view {
            Some(view) => view.clone(),
            None => self.ledger.view(&self.subject.environment, Some(&self.digest)).await?,
        };
        let entry = receipts::commit(&self.ledger, &mut view, receipt).await?;
        handover.drop_receipt(attempt);
        Ok(entry)
    }
}

#[async_trait]
impl Deploying for Deployment {
    fn facts(&self) -> Facts {
        Facts::of(&self.subject, self.plan.as_ref().ok())
    }

    async fn consume_grant(&mut self) -> Result<Grant> {
        let plan = self.plan.clone()?;
        self.admit(&plan).await
    }

    async fn deploy(&mut self) -> DeployRecord {
        match &mut self.running {
            Some(running) => running.deployer.deploy(running.deadline).await,
            None => DeployRecord {
                failure: Some(Reason::ApprovalMissing.because("No grant was spent.")),
                ..DeployRecord::default()
            },
        }
    }

    async fn verify(&mut self) -> Verification {
        match &mut self.running {
            Some(running) => running.deployer.verify().await,
            None => Verification::new(Vec::new()),
        }
    }

    async fn roll_back(&mut self) -> RollbackRecord {
        match &mut self.running {
            Some(running) => running.deployer.roll_back().await,
            None => RollbackRecord {
                succeeded: false,
                detail: "No grant was spent.".into(),
                steps: Vec::new(),
                verifications: Vec::new(),
            },
        }
    }

    async fn close(&mut self, ending: Ending, evidence: &Evidence) -> Ending {
        let mut ending = ending.masked(|text| self.site.console.masked(text));
        ending.digest = Some(self.digest.clone());
        ending.url = evidence.deployment.as_ref().and_then(|deployment| deployment.url.clone());
        let receipt = self.receipt(&ending, evidence);
        let committing = async { self.commit(receipt.as_ref().map_err(Clone::clone)?).await };
        // A cancelled job has ten seconds for both.
        let (committed, ()) = tokio::join!(committing, self.runner.clean_up());
        match &committed {
            Err(failure) if self.running.is_some() => {
                let message = format!(
                    "The release ended `{}`, but its receipt is not in the ledger yet; the `record` job commits it from the handover. If that fails too, re-run only that job. {failure}",
                    ending.outcome
                );
                (ending.outcome, ending.failure) =
                    (Outcome::Failed, Some(Reason::ReceiptNotCommitted.because(message)));
            }
            Err(failure) => self.site.warn(failure),
            Ok(_) => {}
        }
        let entry = committed.as_ref().ok().and_then(Option::as_ref);
        ending.receipt_url = entry.map(|entry| self.site.entry_url(&self.settings.config, entry));
        let report = Report {
            subject: &self.subject,
            digest: &self.digest,
            ending: &ending,
            plan: self.plan.as_ref().ok(),
            receipt: receipt.as_ref().ok(),
            entry,
            run_url: self.site.job.run_url(self.subject.run_id),
        };
        // A refused second try must not paint over the report of the deploy that did happen.
        let is_news = !matches!(committed, Ok(None));
        publish::ending(&self.site, &report, is_news).await;
        ending
    }
}
