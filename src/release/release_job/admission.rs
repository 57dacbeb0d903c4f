//! Everything between the review and the `started` entry: checking the plan and its grant, and taking the lock.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use jiff::{SignedDuration, Timestamp};

use super::closing::{ReceiptNotes, SpentGrant};
use super::derivation;
use super::input::ReleaseInput;
use super::preparation::{Derived, Preparation};
use super::running::RunningRelease;
use crate::evidence::{Displaced, Effect, Grant, Intent, Plan, Result, StoredTarget, cancelled};
use crate::ledger::View;
use crate::release::actions::tags;
use crate::release::approval::clauses::{self, CurrentState};
use crate::release::approval::{Answer, Authors, freezes};
use crate::release::change::Comparison;
use crate::release::live::{self, Goal};
use crate::release::{concerns, receipts};
use crate::repo::Repo;
use crate::stages::deploy::{FileLists, PreparedDeploy, PreparedRollback};
use crate::stages::scope::Sources;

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
struct Prepared<'a> {
    preparation: Preparation<'a>,
    view: View,
    derived: Derived,
    deploy: PreparedDeploy,
    authors: Authors,
    /// The latest reading, unless it has been used or a wait has outdated it.
    reading: Option<Reading>,
    /// A rollback that is ready, with the number of the last ledger entry that it takes into account.
    rollback: Option<(u64, PreparedRollback)>,
    /// Whether `view` is newer than the one that the goal was worked out from.
    is_goal_stale: bool,
}

/// The result of checking a plan against the ledger and GitHub as they are now, with the lock free.
struct Clearance {
    grant: Grant,
    effect: Effect,
    displaced: Vec<Displaced>,
    rollback: PreparedRollback,
    /// The file lists that `effect` names.
    lists: Vec<String>,
}

impl<'a> Admission<'a> {
    /// Spends the grant, or says why it cannot be spent.
    pub(super) async fn run(mut self) -> Result<(RunningRelease, Grant)> {
        let (input, plan) = (self.input, self.plan);
        let cancel = input.runner.cancel();
        let mut prepared = cancel.run_until_cancelled(self.prepare()).await.ok_or_else(cancelled)??;
        let wait_until = Instant::now() + Duration::from_secs(plan.target.lock_wait_seconds);
        for _ in 0..receipts::MAX_RACES {
            let turn = self.await_turn(&mut prepared, wait_until);
            let Clearance { grant, effect, displaced, rollback, lists } =
                cancel.run_until_cancelled(turn).await.ok_or_else(cancelled)??;
            let goal = &prepared.derived.goal;
            let budget = prepared.deploy.budget(&rollback) + plan.workflow_time();
            let deadline = Instant::now() + budget;
            let holder = input.platform.holder(&grant, Timestamp::now().checked_add(budget).unwrap_or(Timestamp::MAX));
            let sources = goal.sources(&plan.component_names());
            let entry = receipts::started(
                plan,
                &input.digest,
                grant.clone(),
                holder,
                sources,
                effect.clone(),
                self.notes.shipment.clone(),
            );
            let before = prepared.view.state.last_verified();
            let sequence = prepared.view.state.sequence;
            let unlocked_commit = prepared.view.commit().map(String::from);
            // A cancel does not interrupt the append, so that the job always knows whether the grant is spent.
            let appending =
                input.archive.ledger().append_with_lists(&mut prepared.view, entry, Timestamp::now(), &lists);
            let Some(started) = appending.await? else {
                prepared.rollback = Some((sequence, rollback));
                prepared.is_goal_stale = true;
                continue;
            };
            let approver = grant.approver();
            input.runner.console().say(&format!(
                "Approved by {approver}. Ledger entry {} records the start of the one deploy that this allows.",
                started.sequence
            ));
            let builds = prepared.preparation.deployed_builds(goal);
            let upload = input.archive.stores().upload(&plan.subject, &input.digest, &input.handover, &builds);
            let target = StoredTarget::of(&goal.environment);
            let spent =
                SpentGrant { started, view: prepared.view, before, effect, target, displaced, unlocked_commit, upload };
            let deploy = prepared.deploy.start(rollback, deadline);
            return Ok((RunningRelease::new(input.clone(), self.notes.clone(), spent, deploy), grant));
        }
        Err(receipts::too_busy())
    }

    /// Makes the checks that need no lock, the cheapest first, and unpacks the files.
    async fn prepare(&mut self) -> Result<Prepared<'a>> {
        let (input, plan) = (self.input, self.plan);
        let ledger = input.archive.ledger();
        input.platform.check_made_here(plan)?;
        let target = plan.subject.target();
        let viewing = ledger.view_for_reading(&target, Some(&input.digest), &plan.earlier_places.receipts);
        let (view, reading, comparison) = tokio::join!(viewing, self.read(), input.platform.compare(plan));
        let view = view?;
        let reading = reading?;
        // The shipment is read before the checks, since the receipt of a refusal also says whose work it was.
        let comparison = self.note_shipment(comparison, &view).await;
        clauses::check_unspent(&plan.subject, &view)?;
        tags::check_not_released_meanwhile(plan, ledger, &view).await?;
        clauses::check_undecided(plan, &view)?;
        clauses::check_current(plan, &reading.state)?;
        let comparison = comparison?;
        let preparation = Preparation::new(input, plan)?;
        let authors = self.barred(&reading.answer, &comparison, &preparation.repo, &view).await?;
        self.judge(&reading.answer, &authors)?;

        let (_, environment) = input.settings.environment(&plan.subject.environment)?;
        let unpacking = async {
            let derived = preparation.derive(comparison, &view).await?;
            preparation.check_workflow().await?;
            self.notes.signing_key = input.signing_key()?;
            let deploy = preparation.unpack(&derived.goal, &view).await?;
            Result::<_>::Ok((derived, deploy))
        };
        // The earlier releases are fetched meanwhile, unless the steps or what they would go back to are not known yet.
        let fetching_way_back = async {
            if view.state.lock.is_some() || matches!(plan.intent, Intent::Restore { .. }) {
                return None;
            }
            let goal = Goal::new(&input.settings.config, environment.clone(), &Sources::new());
            Some(preparation.fetch_way_back(&goal, &view).await)
        };
        let ((derived, deploy), way_back) = tokio::try_join!(unpacking, fetching_way_back.map(Result::Ok))?;
        live::check_rules_were_shown(plan, &input.settings, &input.archive, &view, &preparation.repo).await?;
        let rollback = match way_back {
            Some(way_back) => Some((view.state.sequence, preparation.unpack_way_back(way_back?).await?)),
            None => None,
        };
        Ok(Prepared {
            preparation,
            view,
            derived,
            deploy,
            authors,
            reading: Some(reading),
            rollback,
            is_goal_stale: false,
        })
    }

    /// Checks the base that the plan is compared with, and notes for the ledger whose work lies between it and the head.
    async fn note_shipment(&mut self, comparison: Result<Comparison>, view: &View) -> Result<Comparison> {
        let input = self.input;
        let mut comparison = comparison?;
        input.platform.check_base(self.plan, &mut comparison, input.archive.ledger(), view).await?;
        self.notes.shipment = input.platform.shipment(&comparison).await;
        Ok(comparison)
    }

    /// Waits for the lock to be free, and checks again all that the wait may have changed.
    ///
    /// The `started` entry is appended to the very view that is checked here, so the answers hold under the lock.
    async fn await_turn(&mut self, prepared: &mut Prepared<'_>, wait_until: Instant) -> Result<Clearance> {
        let (input, plan) = (self.input, self.plan);
        if prepared.view.state.lock.is_some() {
            prepared.reading = None;
            prepared.is_goal_stale = true;
            input.platform.wait_for_lock(input.archive.ledger(), &mut prepared.view, &input.digest, wait_until).await?;
        }
        let view = &prepared.view;
        clauses::check_unspent(&plan.subject, view)?;
        clauses::check_undecided(plan, view)?;
        tags::check_not_released_meanwhile(plan, input.archive.ledger(), view).await?;
        if prepared.is_goal_stale {
            prepared.derived.goal = prepared.preparation.goal(&prepared.derived.assessment, view).await?;
        }
        let Derived { change, assessment, goal } = &prepared.derived;
        derivation::check_components(plan, goal.outdated(&view.state).keys())?;
        derivation::check_build_origins(plan, goal, &input.archive, view).await?;
        let rollback = match prepared.rollback.take() {
            Some((sequence, rollback)) if sequence == view.state.sequence => rollback,
            _ => {
                let way_back = prepared.preparation.fetch_way_back(goal, view).await?;
                prepared.preparation.unpack_way_back(way_back).await?
            }
        };
        let planned = plan.component_names();
        let rules = input.settings.source_rules(&plan.subject.branch);
        let mut effect = goal.effect(&view.state, &planned, &plan.builds, &input.digest)?;
        effect.checks = (!effect.is_restore).then(|| concerns::checks_hash(&input.settings.config, &planned));
        let deployed = goal.environment.for_components(&Vec::from_iter(effect.versions.keys().cloned()));
        let FileLists { hashes, texts: lists } = prepared.deploy.file_lists(&deployed).await?;
        effect.file_lists = hashes;
        let is_main_line = plan.subject.is_of_branch(input.platform.default_branch(plan));
        let returning =
            live::returning_changes(&view.state, change, is_main_line, &rules, &planned, &input.digest, &mut effect)
                .await?;

        let reading = match prepared.reading.take() {
            Some(reading) if Timestamp::now().duration_since(reading.state.read_at) < FRESH => reading,
            _ => self.read().await?,
        };
        clauses::check_current(plan, &reading.state)?;
        let grant = self.judge(&reading.answer, &prepared.authors)?;
        live::mark_unrun_steps(plan, &grant, &mut effect);
        let tip = &reading.state.branch_tip;
        let losses = input.platform.losses(plan, change, &goal.sources(&planned), tip, &view.state).await?;
        derivation::check_reviewer_was_told(plan, &losses.merged_work, &returning)?;
        derivation::check_displaces_nobody_unasked(&grant, &losses.displaced)?;
        input.platform.check_not_reverted(plan, change, &assessment.scope, tip).await?;
        Ok(Clearance { grant, effect, displaced: losses.displaced, rollback, lists })
    }

    async fn read(&self) -> Result<Reading> {
        let input = self.input;
        let (state, answer) =
            tokio::try_join!(input.platform.current_state(self.plan), input.grants.answer(self.plan, &input.digest))?;
        Ok(Reading { state, answer })
    }

    /// Returns those who may not approve. Earlier approvals cost requests, so they are looked for only for an author.
    async fn barred(&self, answer: &Answer, comparison: &Comparison, repo: &Repo, view: &View) -> Result<Authors> {
        let (input, plan) = (self.input, self.plan);
        if plan.target.approval.allow_self {
            return Ok(Authors::nobody());
        }
        let authors = input.platform.authors(comparison).await?;
        let is_by_author = |grant: &Grant| grant.approvals.iter().any(|review| authors.include(&review.user));
        if !answer.grant.as_ref().is_ok_and(is_by_author) {
            return Ok(authors);
        }
        Ok(input.platform.remaining_authors(plan, comparison, repo, &input.archive, view).await?.unwrap_or(authors))
    }

    /// Returns the grant, if the source gave one and its approvers may approve this plan now.
    fn judge(&mut self, answer: &Answer, authors: &Authors) -> Result<Grant> {
        let plan = self.plan;
        self.notes.rejections = answer.rejections.clone();
        let mut grant = clauses::check_grant(plan, answer.grant.clone()?, authors)?;
        let passing = plan.freeze_override.as_ref();
        freezes::check_freeze(&plan.subject.environment, &plan.target, &plan.intent, passing, Timestamp::now())?;
        grant.approvals = receipts::masked_reviews(self.input.runner.console(), grant.approvals);
        grant.automatic_approvals = receipts::masked_reviews(self.input.runner.console(), grant.automatic_approvals);
        Ok(grant)
    }
}
