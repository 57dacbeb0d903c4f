//! Everything between the review and the `started` entry: checking the plan and its grant, and taking the lock.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use jiff::{SignedDuration, Timestamp};

use super::closing::{ReceiptNotes, SpentGrant};
use super::derivation;
use super::input::ReleaseInput;
use super::running::RunningRelease;
use crate::evidence::{Grant, Intent, Plan, Reason, Result, cancelled};
use crate::ledger::{SigningKey, View};
use crate::release::approval::clauses::{self, CurrentState};
use crate::release::approval::{Answer, Authors};
use crate::release::assessment::Assessment;
use crate::release::change::Comparison;
use crate::release::handover::Handover;
use crate::release::live::{BuildSource, PreviousRelease};
use crate::release::receipts;
use crate::release::restore::RestorePoint;
use crate::repo::Repo;
use crate::stages::deploy::{self, Candidate, DeployContext, PreparedDeploy, RunnerKind};
use crate::step::Logs;
use crate::support::blocking;

/// A grant is spent only on answers that were read within this time, and since the lock was last seen held.
const FRESH: SignedDuration = SignedDuration::from_secs(10);

/// One attempt to turn a sealed plan into a running deploy.
pub(super) struct Admission<'a> {
    pub(super) input: &'a Arc<ReleaseInput>,
    pub(super) plan: &'a Plan,
    pub(super) notes: &'a mut ReceiptNotes,
}

/// The state of the change and its reviews, read together.
struct Reading {
    state: CurrentState,
    answer: Answer,
}

/// A plan that has been derived again, and whose files are ready.
struct Prepared {
    view: View,
    repo: Repo,
    deploy: PreparedDeploy,
    /// The hash of each component's files.
    contents: BTreeMap<String, String>,
    authors: Authors,
    /// The latest reading, unless it has been used or a wait has outdated it.
    reading: Option<Reading>,
    /// The releases that a rollback has been prepared for.
    previous: Option<Vec<PreviousRelease>>,
}

impl Admission<'_> {
    /// Spends the grant, or says why it cannot be spent.
    pub(super) async fn run(mut self) -> Result<(RunningRelease, Grant)> {
        let input = self.input;
        let cancel = input.runner.cancel();
        let mut prepared = cancel.run_until_cancelled(self.prepare()).await.ok_or_else(cancelled)??;
        let wait_until = Instant::now() + Duration::from_secs(self.plan.target.lock_wait_seconds);
        for _ in 0..receipts::MAX_RACES {
            let turn = self.await_turn(&mut prepared, wait_until);
            let grant = cancel.run_until_cancelled(turn).await.ok_or_else(cancelled)??;
            let budget = prepared.deploy.budget();
            let deadline = Instant::now() + budget;
            let holder = input.platform.holder(&grant, Timestamp::now().checked_add(budget).unwrap_or(Timestamp::MAX));
            let entry = receipts::started(self.plan, &input.digest, grant.clone(), holder);
            // A cancel does not interrupt the append, so that the job always knows whether the grant is spent.
            let Some(started) = input.ledger.append(&mut prepared.view, entry).await? else { continue };
            let (approver, sequence) = (grant.approver(), started.sequence);
            input.runner.console().say(&format!("Approved by {approver}. Ledger entry {sequence} spends the grant."));
            let running = RunningRelease {
                input: input.clone(),
                notes: self.notes.clone(),
                spent: SpentGrant { started, view: prepared.view },
                deploy: prepared.deploy.start(deadline),
            };
            return Ok((running, grant));
        }
        Err(receipts::too_busy())
    }

    /// Makes the checks that need no lock, the cheapest first, and unpacks the files.
    async fn prepare(&mut self) -> Result<Prepared> {
        let (input, plan) = (self.input, self.plan);
        input.platform.check_made_here(plan)?;
        let (view, reading, comparison) = tokio::join!(
            input.ledger.view(&plan.subject.environment, Some(&input.digest)),
            self.read(),
            input.platform.compare(plan),
        );
        let view = view?;
        let reading = reading?;
        clauses::check_unspent(&plan.subject, &view)?;
        clauses::check_current(plan, &reading.state)?;
        let mut comparison = comparison?;
        let repo = input.repo.clone()?;
        input.platform.check_base(plan, &mut comparison, &input.ledger, &view).await?;
        let authors = input.platform.authors(&comparison);
        self.judge(&reading.answer, &authors)?;

        // While another deploy holds the lock, it is not yet known what a rollback would go back to.
        let previous = view.state.lock.is_none().then(|| self.previous_releases(&view));
        let fetching = input.platform.fetch_previous(plan, previous.as_deref().unwrap_or_default(), &repo);
        let ((mut deploy, contents), candidates) = tokio::try_join!(self.derive(&repo, comparison), fetching.map(Ok))?;
        deploy.prepare_rollback(candidates?);
        Ok(Prepared { view, repo, deploy, contents, authors, reading: Some(reading), previous })
    }

    /// Derives the plan again and lays out its files. Also returns the hash of each component's files.
    async fn derive(
        &mut self,
        repo: &Repo,
        comparison: Comparison,
    ) -> Result<(PreparedDeploy, BTreeMap<String, String>)> {
        let (input, plan) = (self.input, self.plan);
        let (settings, runner) = (&input.settings, &input.runner);
        let checking_files = {
            let (config, handover, plan) = (settings.config.clone(), input.handover.clone(), plan.clone());
            blocking(move || {
                handover.check_files(&plan)?;
                derivation::check_outputs(&plan, &config, &handover)
            })
        };
        let assessing = async {
            let change = comparison.fetch(repo.clone()).await?;
            Assessment::of(&change, settings, true, runner.console()).await
        };
        let ((), assessment) = tokio::try_join!(checking_files, assessing)?;
        let (name, environment) = settings.environment(&plan.subject.environment)?;
        derivation::check_derived(plan, &settings.config, environment, &assessment)?;

        if let Some(secret) = &environment.signing_key {
            self.notes.signing_key = Some(Arc::new(SigningKey::from_pem(&runner.secret(secret)?)?));
        }
        let runner_kind = RunnerKind { has_host_steps: runner.host_steps(), is_hosted: input.platform.is_hosted() };
        deploy::check_runtime(&plan.target, runner_kind)?;
        let mut pins = plan.images.clone();
        pins.retain(|image, _| plan.target.steps().any(|step| step.image.as_ref() == Some(image)));
        runner.use_pins(&pins).await?;
        let candidate = Candidate {
            commit: plan.subject.commit.clone(),
            digest: input.digest.clone(),
            pull_request: plan.subject.pull_request,
            components: plan.component_names(),
            handover: input.handover.folder().into(),
            builds: plan.builds.clone(),
            is_expired: false,
        };
        let context = DeployContext { runner: runner.clone(), repo: repo.clone(), environment: name };
        let logs = Logs { handover: input.handover.folder().into(), folder: Handover::RELEASE_LOGS.into() };
        let deploy = PreparedDeploy::new(context, &candidate, plan.target.clone(), logs).await?;
        Ok((deploy, assessment.contents))
    }

    /// Waits for the lock to be free, and checks again all that the wait may have changed.
    ///
    /// The `started` entry is appended to the very view that is checked here, so the answers hold under the lock.
    async fn await_turn(&mut self, prepared: &mut Prepared, wait_until: Instant) -> Result<Grant> {
        let (input, plan) = (self.input, self.plan);
        let view = &mut prepared.view;
        if view.state.lock.is_some() {
            prepared.reading = None;
            input.platform.wait_for_lock(&input.ledger, view, &input.digest, wait_until).await?;
        }
        clauses::check_unspent(&plan.subject, view)?;
        derivation::check_components(plan, &prepared.contents, &view.state.live())?;
        self.check_build_source(view).await?;
        let previous = self.previous_releases(view);
        if prepared.previous.as_ref() != Some(&previous) {
            prepared.deploy.prepare_rollback(input.platform.fetch_previous(plan, &previous, &prepared.repo).await?);
            prepared.previous = Some(previous);
        }
        let reading = match prepared.reading.take() {
            Some(reading) if Timestamp::now().duration_since(reading.state.read_at) < FRESH => reading,
            _ => self.read().await?,
        };
        clauses::check_current(plan, &reading.state)?;
        self.judge(&reading.answer, &prepared.authors)
    }

    async fn read(&self) -> Result<Reading> {
        let input = self.input;
        let (state, answer) =
            tokio::try_join!(input.platform.current_state(self.plan), input.grants.answer(self.plan, &input.digest))?;
        Ok(Reading { state, answer })
    }

    /// Returns the grant, if the source gave one and its approvers may approve this plan now.
    fn judge(&mut self, answer: &Answer, authors: &Authors) -> Result<Grant> {
        let plan = self.plan;
        self.notes.rejections = answer.rejections.clone();
        let mut grant = answer.grant.clone()?;
        clauses::check_approvers(plan, &grant.approvals, authors)?;
        clauses::check_freeze(&plan.subject.environment, &plan.target, &plan.intent, Timestamp::now())?;
        grant.approvals = receipts::masked_reviews(self.input.runner.console(), grant.approvals);
        Ok(grant)
    }

    fn previous_releases(&self, view: &View) -> Vec<PreviousRelease> {
        PreviousRelease::of(&self.plan.component_names(), &view.state.last_verified())
    }

    /// For a promotion or a restore, checks that the plan's built files are those of the earlier release.
    async fn check_build_source(&self, view: &View) -> Result<()> {
        let (ledger, plan) = (&self.input.ledger, self.plan);
        let mismatch = |what: &str| Err(Reason::PlanMismatch.because(format!("{what}. Re-run all jobs.")));
        let source = match (&plan.intent, &plan.target.requires) {
            (Intent::Restore { digest, .. }, _) => {
                let point = RestorePoint::find(ledger, view, &plan.subject.environment, digest).await?;
                if point.receipt.subject.commit != plan.subject.commit {
                    return mismatch("The plan's commit is not that of the receipt that it restores");
                }
                BuildSource::restore(&point)
            }
            (_, Some(promotion)) => BuildSource::promotion(ledger, view, promotion, &plan.tree).await?,
            (Intent::Release, None) => return Ok(()),
            (Intent::Promote { .. }, None) => {
                return mismatch("The plan promotes, and the environment requires no other");
            }
        };
        source.check_builds(ledger, view, &self.input.settings.config, &plan.component_names(), &plan.builds).await
    }
}
