//! Everything between the review and the `started` entry: reading what the grant is judged by, and taking the lock.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use futures::FutureExt;
use jiff::{SignedDuration, Timestamp};

use super::baseline::Baseline;
use super::{Deployment, Running};
use crate::evidence::{Event, Grant, Holder, Intent, Outcome, Plan, Reason, Result};
use crate::github::Claims;
use crate::ledger::{SigningKey, View};
use crate::release::earlier::{self, Earlier};
use crate::release::grant::{self, Authors, Standing};
use crate::release::reuse::Source;
use crate::release::{Handover, cancelled, lock, receipts};
use crate::repo::Repo;
use crate::stages::deploy::{Candidate, Deployer};
use crate::step::Logs;
use crate::support::blocking;

/// A grant is spent only on answers that GitHub gave within this time, and since the lock was last seen held.
const FRESH: SignedDuration = SignedDuration::from_secs(10);

/// A plan that has been derived again, and is ready to run.
struct Prepared {
    repo: Repo,
    deployer: Deployer,
    contents: BTreeMap<String, String>,
    authors: Authors,
    claims: Option<Claims>,
    /// The releases that a rollback has been prepared for.
    earlier: Option<Vec<Earlier>>,
}

impl Deployment {
    pub(super) async fn admit(&mut self, plan: &Plan) -> Result<Grant> {
        let cancel = self.site.cancel.clone();
        let (mut prepared, standing, mut view) =
            cancel.run_until_cancelled(self.prepare(plan)).await.ok_or_else(cancelled)??;
        let mut standing = Some(standing);
        let wait_until = Instant::now() + Duration::from_secs(plan.target.lock_wait_seconds);
        for _ in 0..receipts::MAX_RACES {
            let turn = self.await_turn(plan, &mut prepared, standing.take(), &mut view, wait_until);
            let grant = cancel.run_until_cancelled(turn).await.ok_or_else(cancelled)??;
            // The append is never dropped half-way, so that we know whether the grant is spent.
            let budget = prepared.deployer.budget();
            let deadline = Instant::now() + budget;
            let holder = Holder {
                job: self.site.job.key.clone(),
                job_id: prepared.claims.as_ref().and_then(|claims| claims.get("check_run_id")?.as_str()?.parse().ok()),
                deadline: Timestamp::now().checked_add(budget).unwrap_or(Timestamp::MAX),
            };
            if let Some(started) =
                self.ledger.append(&mut view, receipts::started(plan, &self.digest, grant.clone(), holder)).await?
            {
                self.site.console.say(&format!(
                    "Approved by {}. Ledger entry {} spends the grant.",
                    grant.approver(),
                    started.sequence
                ));
                self.view = Some(view);
                self.running = Some(Running { deployer: prepared.deployer, started, deadline });
                return Ok(grant);
            }
        }
        Err(receipts::too_busy())
    }

    /// The checks that need no lock. Those that cost least come first.
    async fn prepare(&mut self, plan: &Plan) -> Result<(Prepared, Standing, View)> {
        let site = self.site.clone();
        grant::check_attempt(&plan.subject, site.job.run_attempt)?;
        self.check_releasable(plan)?;
        let (view, standing, claims, baseline) = tokio::join!(
            self.ledger.view(&plan.subject.environment, Some(&self.digest)),
            self.standing(plan, Some(self.tips.clone())),
            site.github.oidc_claims(&site.job.server_url),
            Baseline::read(&site, plan),
        );
        let (view, standing) = (view?, standing?);
        grant::check_unspent(&plan.subject, &view)?;
        grant::check_standing(plan, &standing)?;
        let (claims, mut baseline, repo) = (claims?, baseline?, self.repo.clone()?);
        baseline.check(&site, plan, &self.tips.1, (&self.ledger, &view)).await?;
        let authors = Authors::of(&site.job, &baseline.history);
        self.judge(plan, &standing, &authors, claims.as_ref())?;

        // Behind another deploy, what there is to go back to is not known yet.
        let earlier =
            view.state.lock.is_none().then(|| Earlier::of(&plan.component_names(), &view.state.last_verified()));
        let config = self.settings.config.clone();
        let fetching =
            earlier::candidates(&site, &config, plan.rollback, earlier.as_deref().unwrap_or_default(), &repo);
        let ((mut deployer, contents), candidates) =
            tokio::try_join!(self.derive(plan, &repo, baseline), fetching.map(Ok))?;
        deployer.prepare_rollback(candidates?).await?;
        Ok((Prepared { repo, deployer, contents, authors, claims, earlier }, standing, view))
    }

    /// Derives the plan again and lays out its files. Also returns each component's content.
    async fn derive(
        &mut self,
        plan: &Plan,
        repo: &Repo,
        baseline: Baseline,
    ) -> Result<(Deployer, BTreeMap<String, String>)> {
        let (site, head) = (&self.site, &plan.subject.commit);
        let (settings, handover, sealed) = (self.settings.clone(), site.handover.clone(), plan.clone());
        let files = blocking(move || {
            handover.check_files(&sealed).and_then(|()| grant::check_outputs(&sealed, &settings.config, &handover))
        });
        let survey =
            async { baseline.fetch(site, repo.clone(), plan).await?.survey(&self.settings, true, &site.console).await };
        let ((), survey) = tokio::try_join!(files, survey)?;
        let (name, environment) = self.settings.environment(&plan.subject.environment)?;
        grant::check_derived(plan, &self.settings.config, environment, &survey)?;

        if let Some(secret) = &environment.signing_key {
            self.key = Some(SigningKey::from_pem(&self.runner.secret(secret)?)?);
        }
        let mut pins = plan.images.clone();
        pins.retain(|image, _| plan.target.steps().any(|step| step.image.as_ref() == Some(image)));
        crate::stages::deploy::check_runtime(&plan.target, self.runner.host_steps(), site.job.is_hosted)?;
        self.runner.use_pins(&pins).await?;
        let candidate = Candidate {
            commit: head.clone(),
            digest: self.digest.clone(),
            pull_request: plan.subject.pull_request,
            components: plan.component_names(),
            handover: site.handover.folder().into(),
            builds: plan.builds.clone(),
            is_expired: false,
        };
        let logs = Logs { handover: site.handover.folder().into(), folder: Handover::RELEASE_LOGS.into() };
        let mut deployer =
            Deployer::new(self.runner.clone(), repo.clone(), name.into(), plan.target.clone(), candidate, logs);
        deployer.prepare().await?;
        Ok((deployer, survey.contents))
    }

    /// Waits for the lock to be free, and checks again all that the wait may have changed.
    async fn await_turn(
        &mut self,
        plan: &Plan,
        prepared: &mut Prepared,
        mut standing: Option<Standing>,
        view: &mut View,
        wait_until: Instant,
    ) -> Result<Grant> {
        if view.state.lock.is_some() {
            standing = None;
            lock::wait(&self.site, &self.ledger, view, &self.digest, wait_until).await?;
        }
        grant::check_unspent(&plan.subject, view)?;
        grant::check_components(plan, &prepared.contents, &view.state.live())?;
        self.check_source(plan, view).await?;
        let earlier = Earlier::of(&plan.component_names(), &view.state.last_verified());
        if prepared.earlier.as_ref() != Some(&earlier) {
            let candidates =
                earlier::candidates(&self.site, &self.settings.config, plan.rollback, &earlier, &prepared.repo).await?;
            prepared.deployer.prepare_rollback(candidates).await?;
            prepared.earlier = Some(earlier);
        }
        let standing = match standing.filter(|standing| Timestamp::now().duration_since(standing.read_at) < FRESH) {
            Some(standing) => standing,
            None => self.standing(plan, None).await?,
        };
        grant::check_standing(plan, &standing)?;
        self.judge(plan, &standing, &prepared.authors, prepared.claims.as_ref())
    }

    fn judge(&mut self, plan: &Plan, standing: &Standing, authors: &Authors, claims: Option<&Claims>) -> Result<Grant> {
        self.rejections = grant::rejections(&plan.reviews_before, &standing.reviews);
        let approvals = grant::approvals(plan, &self.digest, &standing.reviews, authors)?;
        grant::check_claims(&plan.subject, claims, self.settings.config.environments.len())?;
        grant::check_freeze(plan, Timestamp::now())?;
        let signed = claims.and_then(|claims| claims.get("workflow_sha")?.as_str().map(String::from));
        let workflow_sha = signed.or_else(|| self.site.job.workflow_sha.clone());
        Ok(Grant { approvals: self.site.masked_reviews(approvals), oidc_claims: claims.cloned(), workflow_sha })
    }

    /// The plan must have asked for approval, and this job's own event must allow what it asks.
    fn check_releasable(&self, plan: &Plan) -> Result<()> {
        if plan.outcome != Outcome::AwaitingApproval || self.site.check_only(&self.settings.config).is_some() {
            return Err(Reason::PlanNotReleasable.because(
                "This plan or event cannot release. Give the release job `if: needs.plan.outputs.outcome == 'awaiting_approval'`.",
            ));
        }
        let is_ours = match (&plan.intent, &self.restore) {
            (Intent::Restore { digest, .. }, Some(wanted)) => {
                self.site.is_branch_run() && digest.starts_with(&wanted.to_lowercase())
            }
            // A restore skips freezes and gates, so the plan of a mere push cannot declare itself one.
            (Intent::Restore { .. }, None) => self.site.job.trigger.event == Event::WorkflowDispatch,
            (_, wanted) => wanted.is_none() && plan.subject.commit == self.site.job.trigger.commit,
        };
        let is_hash = |hash: &String| hash.bytes().all(|digit| digit.is_ascii_hexdigit());
        if is_ours && is_hash(&plan.subject.commit) && is_hash(&plan.base_commit) {
            return Ok(());
        }
        Err(Reason::PlanForeign.because("The plan is for another commit than this run releases. Re-run all jobs."))
    }

    /// `tips` are given when they, and the configuration, have only just been read.
    async fn standing(&self, plan: &Plan, tips: Option<(String, String)>) -> Result<Standing> {
        let (site, github, subject) = (&self.site, &self.site.github, &plan.subject);
        let read_at = Timestamp::now();
        let branches = async {
            let (default_tip, branch_tip) = match tips {
                Some(tips) => tips,
                None => site.tips().await?,
            };
            let config = match default_tip == self.tips.0 {
                true => Some(self.settings.stamp.clone()),
                false => match site.find_settings(&default_tip).await {
                    Err(failure) if failure.reason == Reason::ConfigInvalid => None,
                    found => found?.map(|settings| settings.stamp),
                },
            };
            let planned = if site.is_branch_run() { &site.job.trigger.commit } else { &plan.base_commit };
            Ok((config, github.is_ancestor(planned, &branch_tip).await?))
        };
        let pull_request = async {
            match subject.pull_request {
                Some(number) => github.pull_request(number).await.map(Some),
                None => Ok(None),
            }
        };
        let ((config, is_branch_intact), pull_request, reviewers, reviews) = tokio::try_join!(
            branches,
            pull_request,
            github.required_reviewers(&subject.environment),
            github.reviews(subject.run_id, &subject.environment)
        )?;
        Ok(Standing { read_at, pull_request, is_branch_intact, config, reviewers, reviews })
    }

    /// The `started` entry is appended to the very view that this reads, so the answer holds under the lock.
    async fn check_source(&self, plan: &Plan, view: &View) -> Result<()> {
        let source = match (&plan.intent, &plan.target.requires) {
            (Intent::Restore { digest, .. }, _) => {
                Source::restore(&self.ledger, view, &plan.subject.environment, digest).await?
            }
            (_, Some(promotion)) => Source::promotion(&self.ledger, view, promotion, &plan.tree).await?,
            (Intent::Release, None) => return Ok(()),
            (Intent::Promote { .. }, None) => {
                return Err(Reason::PlanMismatch
                    .because("The plan promotes, and the environment requires no other. Re-run all jobs."));
            }
        };
        if matches!(plan.intent, Intent::Restore { .. }) && source.commit != plan.subject.commit {
            return Err(Reason::PlanMismatch
                .because("The plan's commit is not that of the receipt that it restores. Re-run all jobs."));
        }
        source.check_builds((&self.ledger, view), &self.settings.config, &plan.component_names(), &plan.builds).await
    }
}
