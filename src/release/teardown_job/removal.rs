//! The teardown of one preview: its `started` entry, its steps and its receipt.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::json;

use super::TeardownJob;
use crate::evidence::{
    DeployRecord, Digest, Effect, Ending, EntryRef, Event, Failure, Holder, Outcome, Reason, Receipt, Result, Started,
    StepRecord, StepStatus, StoredTarget, Subject, cancelled,
};
use crate::github::{self, PullRequest};
use crate::ledger::{Body, SigningKey, View};
use crate::release::actions::{lock, notices, trigger};
use crate::release::handover::Handover;
use crate::release::receipts;
use crate::report::{Notice, Report, ending_markdown};
use crate::stages::checkout::Checkout;
use crate::stages::deploy::{
    self, Candidate, DeployContext, PreparedDeploy, PreparedRollback, RunnerKind, StartedDeploy, WayBack,
};
use crate::step::{Logs, Values};
use crate::support::blocking;

const STEP: &str = "teardown";
const RETRY: &str = "The preview stays in the ledger, and the next teardown tries again.";

/// One preview that may be due for its teardown.
pub(super) struct Removal<'a> {
    job: &'a TeardownJob<'a>,
    pull_request: u64,
    subject: Subject,
    /// Names this teardown in the ledger, as a plan's digest names a release.
    digest: Digest,
}

/// The default branch's files, unpacked, with everything checked that can fail before a step runs.
struct Prepared {
    steps: PreparedDeploy,
    no_rollback: PreparedRollback,
    tree: String,
    signing_key: Option<SigningKey>,
}

/// A teardown that holds its preview's lock.
struct Running {
    steps: StartedDeploy,
    entry: EntryRef,
    started: Started,
    /// The ledger as that entry left it.
    view: View,
    signing_key: Option<SigningKey>,
}

impl<'a> Removal<'a> {
    pub(super) fn new(job: &'a TeardownJob<'a>, pull_request: u64) -> Self {
        let subject = Subject {
            event: Event::Teardown,
            pull_request: Some(pull_request),
            preview: true,
            commit: job.commit.clone(),
            author: job.context.job.actor.clone(),
            ..trigger::subject(&job.context.job, &job.name)
        };
        let digest = Digest::of_plan(json!([subject, Timestamp::now()]).to_string().as_bytes());
        Self { job, pull_request, subject, digest }
    }

    /// Returns how the teardown ended, or None if none is due: the pull request is open, or the preview is gone.
    pub(super) async fn run(mut self) -> Result<Option<Ending>> {
        let cancel = &self.job.context.cancel;
        let pull = self.read_pull_request().await?;
        if pull.is_open() {
            return Ok(None);
        }
        if let Some(author) = pull.user {
            self.subject.author = author.login;
        }
        let prepared = cancel.run_until_cancelled(self.prepare()).await.ok_or_else(cancelled)??;
        let Some(mut running) = self.start(prepared).await? else { return Ok(None) };
        // A plan that was made just before the lock was taken may have called this preview live, so it must stay.
        let (deployment, failure) = match self.check_still_closed().await {
            Ok(()) => {
                let record = running.steps.deploy().await;
                let failure = record.failure.as_ref().map(|cause| failure_of(&record, cause));
                (DeployRecord { failure: failure.clone(), ..record }, failure)
            }
            Err(failure) => (self.nothing_ran(), Some(failure)),
        };
        let ending = failure.map_or(Ending::new(Outcome::TornDown, None), Ending::from);
        self.close(running, deployment, ending).await.map(Some)
    }

    async fn read_pull_request(&self) -> Result<PullRequest> {
        self.job.context.github.pull_request(self.pull_request).await
    }

    async fn check_still_closed(&self) -> Result<()> {
        if self.read_pull_request().await?.is_open() {
            return Err(Reason::PullRequestReopened.because(
                "The pull request was reopened as its teardown began, so no step ran. The preview stays, and you need \
                 do nothing.",
            ));
        }
        Ok(())
    }

    /// Returns the workflow's values that the preview's latest deploy got, whether or not it verified.
    async fn deployed_values(&self) -> Result<Values> {
        let TeardownJob { ledger, environment, .. } = self.job;
        if environment.values.is_empty() {
            return Ok(Values::new());
        }
        let view = ledger.view_of(&self.subject.target(), None).await?;
        let Some(preview) = &view.state.preview else { return Ok(Values::new()) };
        let latest = ledger.read_started(&view, &preview.deploy).await?.effect.unwrap_or_default();
        // That deploy may have left some components alone.
        let earlier = view.state.all_verified().filter_map(|(_, live)| live.release.version.as_ref());
        Ok(earlier.chain(latest.versions.values()).flat_map(|version| version.recipe.values.clone()).collect())
    }

    async fn prepare(&self) -> Result<Prepared> {
        let TeardownJob { context, settings, name, environment, commit, repo, runner, .. } = self.job;
        let target = environment.for_teardown().with_values(&self.deployed_values().await?);
        let machine = RunnerKind { has_host_steps: runner.host_steps(), is_hosted: context.job.is_hosted };
        deploy::check_runner(&target, machine)?;
        let signing_key = match &environment.signing_key {
            Some(secret) => Some(SigningKey::from_pem(&runner.secret(secret)?)?),
            None => None,
        };
        let fetching = {
            let (repo, commit) = (repo.clone(), commit.clone());
            blocking(move || repo.fetch(&[&commit]).and_then(|()| repo.tree_of(&commit)))
        };
        let tree = fetching.await?;
        for image in target.steps().filter_map(|step| step.image.as_ref()) {
            runner.pin_image(image).await?;
        }

        let checkout = Checkout::new(repo.clone(), runner.clone(), settings.config.clone());
        let place = DeployContext { runner: runner.clone(), checkout, environment: name.clone() };
        let candidate = Candidate {
            commit: commit.clone(),
            digest: self.digest.clone(),
            pull_request: Some(self.pull_request),
            tag: None,
            components: Vec::new(),
            handover: context.handover.folder().into(),
            builds: Vec::new(),
            kept_builds: Vec::new(),
            values: Default::default(),
            goes_back: false,
            replaced: Default::default(),
        };
        let folder = format!("{}/teardown-{}", Handover::RELEASE_LOGS, self.pull_request);
        let logs = Logs { handover: context.handover.folder().into(), folder };
        let no_rollback = PreparedRollback::new(&place, WayBack::default(), &logs).await?;
        let steps = PreparedDeploy::new(&place, &candidate, target, logs).await?;
        Ok(Prepared { steps, no_rollback, tree, signing_key })
    }

    /// Waits for the lock and takes it. Returns None if the preview is gone by then, or its pull request is open again.
    async fn start(&self, Prepared { steps, no_rollback, tree, signing_key }: Prepared) -> Result<Option<Running>> {
        let TeardownJob { context, ledger, environment, .. } = self.job;
        let wait_until = Instant::now() + Duration::from_secs(environment.lock_wait_seconds);
        let mut view = ledger.view_of(&self.subject.target(), Some(&self.digest)).await?;
        for _ in 0..receipts::MAX_RACES {
            lock::wait(context, ledger, &mut view, &self.digest, wait_until).await?;
            let Some(preview) = view.state.preview.clone() else { return Ok(None) };
            let (pull, deploy) =
                tokio::try_join!(self.read_pull_request(), ledger.read_started(&view, &preview.deploy))?;
            if pull.is_open() {
                return Ok(None);
            }
            let budget = steps.budget(&no_rollback);
            let deadline = Timestamp::now().checked_add(budget).unwrap_or(Timestamp::MAX);
            let removed = view.state.components.keys().cloned().collect();
            let started = Started {
                digest: self.digest.clone(),
                subject: self.subject.clone(),
                tree: tree.clone(),
                components: Default::default(),
                holder: Holder { job: context.job.key.clone(), job_id: None, run: None, deadline },
                grant: deploy.grant,
                effect: Some(Effect { removed, tears_down: Some(preview.deploy), ..Effect::default() }),
                shipment: None,
            };
            let last_moment = Instant::now() + budget;
            if let Some(entry) = ledger.append(&mut view, Body::Started(Box::new(started.clone()))).await? {
                let target = self.subject.target();
                context.console.say(&format!("Tearing down {target}. Ledger entry {} takes its lock.", entry.sequence));
                return Ok(Some(Running {
                    steps: steps.start(no_rollback, last_moment),
                    entry,
                    started,
                    view,
                    signing_key,
                }));
            }
        }
        Err(receipts::too_busy())
    }

    /// Lists the steps as not run, which tells the ledger that the preview is as it was.
    fn nothing_ran(&self) -> DeployRecord {
        let steps = self.job.environment.teardown.iter().map(|step| StepRecord::not_run(&step.name, Vec::new()));
        DeployRecord { steps: steps.collect(), ..DeployRecord::default() }
    }

    /// Commits the receipt, which frees the lock, and tells the pull request.
    async fn close(&self, running: Running, deployment: DeployRecord, ending: Ending) -> Result<Ending> {
        let TeardownJob { context, ledger, settings, environment, .. } = self.job;
        let Running { entry, started, mut view, signing_key, .. } = running;
        let mut ending = ending.masked(|text| context.console.masked(text));
        let mut receipt = Receipt {
            started: Some(entry),
            grant: Some(started.grant),
            effect: started.effect,
            before: view.state.last_verified(),
            target: Some(StoredTarget::of(&environment.for_teardown())),
            deployment: Some(deployment),
            ..Receipt::new(self.subject.clone(), &self.digest, ending.outcome, ending.failure.clone(), STEP)
        };
        if let Some(key) = signing_key {
            key.sign(&mut receipt, &[])?;
        }
        let committed = receipts::commit(ledger, &mut view, &receipt).await.map_err(|cause| {
            let what = format!("The teardown ended `{}`, but its receipt is not in the ledger.", ending.outcome);
            Reason::ReceiptNotCommitted.because(format!("{what} {RETRY} {cause}"))
        })?;
        ending.digest = Some(self.digest.clone());
        ending.receipt_url = committed.as_ref().map(|entry| context.entry_url(&settings.config, entry));

        let summary = format!("Pull request #{}\n\n{}\n", self.pull_request, ending_markdown(&ending));
        github::write_summary(&summary).unwrap_or_else(|failure| context.warn(&failure));
        let notice = match ending.outcome {
            Outcome::TornDown => Some(Notice::TornDown),
            Outcome::Failed | Outcome::Interrupted => Some(Notice::TeardownFailed),
            _ => None,
        };
        if let Some(notice) = notice {
            let report = Report {
                subject: &self.subject,
                digest: &self.digest,
                ending: &ending,
                plan: None,
                receipt: Some(&receipt),
                entry: committed.as_ref(),
                run_url: context.job.run_url(self.subject.run_id),
            };
            let told = notices::tell(context, self.pull_request, notice, &report).await;
            told.unwrap_or_else(|failure| context.warn(&failure));
        }
        Ok(ending)
    }
}

/// Words a step's failure for a teardown, which is mended on the default branch and not by a new review.
fn failure_of(record: &DeployRecord, cause: &Failure) -> Failure {
    if cause.reason == Reason::Cancelled {
        return Reason::Cancelled.because(format!("The job was cancelled during the teardown. {RETRY}"));
    }
    let step = record.steps.iter().find(|step| step.status != StepStatus::Passed);
    let what = step.map_or(cause.message.clone(), |step| {
        let detail = step.detail.as_ref().map(|detail| format!(": {}", detail.trim_end_matches('.')));
        format!("The step `{}` ended `{}`{}.", step.name, step.status, detail.unwrap_or_default())
    });
    Reason::TeardownFailed.because(format!("{what} Read its log, and fix the cause on the default branch. {RETRY}"))
}
