//! What planning in GitHub Actions adds: fetching without a checkout, the ledger, and the approval check.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;

use super::{PlanInput, Planner};
use crate::config::same_name;
use crate::evidence::{
    BuildResult, CheckOnly, Ending, Event, Failure, Finding, Outcome, Plan, PlannedComponent, Reason, Result,
};
use crate::github::{History, Reviewer};
use crate::ledger::{Ledger, View};
use crate::release::earlier::{self, Earlier};
use crate::release::grant::{self, Authors};
use crate::release::reuse::Source;
use crate::release::survey::Span;
use crate::release::{Basis, Settings, Site, publish};
use crate::report::{Report, plan_text};
use crate::stages::checks::{CheckRuns, CheckState};

pub(super) struct OnGitHub {
    pub(super) site: Site,
    ledger: Ledger,
    /// None for a pull request that cannot release.
    view: Option<View>,
    pub(super) history: History,
    pub(super) reviewers: Vec<Reviewer>,
    restore: Option<Source>,
    merged_pull_request: Option<u64>,
}

impl Planner {
    /// Reads the rules from the default branch, and fetches the few commits that the plan needs.
    pub async fn on_github(site: Site, restore: Option<String>) -> Result<Self> {
        let trigger = &site.job.trigger;
        if trigger.pull_request.as_ref().is_some_and(|pull| !pull.is_open()) {
            let message =
                "The pull request is closed. Run this workflow only for open ones, and use `push` to release a merge.";
            return Err(Reason::PullRequestClosed.because(message));
        }
        if restore.is_some() && !site.is_branch_run() {
            return Err(Reason::UsageInvalid
                .because("`restore` works only in a run on a branch; start it with `workflow_dispatch`."));
        }
        site.handover.clear()?;
        let (repo, (default_tip, base_tip)) = tokio::try_join!(site.empty_repo(), site.tips())?;
        let change = async {
            if site.is_branch_run() {
                return Ok(None);
            }
            let history = site.change_history(&base_tip, &trigger.commit).await?;
            Ok(Some((Basis::of_change(repo.clone(), &base_tip, &trigger.commit, &history).await?, history)))
        };
        let (change, (settings, check_only, mut github)) =
            tokio::try_join!(change, OnGitHub::read_rules(&site, &default_tip))?;
        let environment = settings.environment(&site.environment)?.0;
        let mut subject = site.subject(environment);
        let (basis, history) = match (change, &github.view) {
            (Some(change), _) => change,
            (None, view) => {
                if let (Some(wanted), Some(view)) = (&restore, view) {
                    subject.commit = github
                        .restore
                        .insert(Source::restore(&github.ledger, view, environment, wanted).await?)
                        .commit
                        .clone();
                }
                let live = view.as_ref().and_then(|view| earlier::latest_commit(&view.state.last_verified()));
                let merged = async {
                    if restore.is_some() {
                        Ok(None)
                    } else {
                        site.github.merged_pull_request(&subject.commit, &subject.branch).await
                    }
                };
                let ((live, history), merged) =
                    tokio::try_join!(site.branch_history(live, &subject.commit, restore.is_some()), merged)?;
                github.merged_pull_request = merged;
                let span = Span::of_branch(restore.is_some(), live.is_some());
                (Basis::of_branch(repo, live, &subject.commit, span).await?, history)
            }
        };
        github.history = history;
        let state = github.view.as_ref().map(|view| view.state.clone());
        let (runner, handover) = (site.runner(&settings.config), site.handover.clone());
        let input = PlanInput { settings, subject, basis, runner, handover, check_only, state };
        Ok(Self { github: Some(github), ..Self::new(input) })
    }
}

impl OnGitHub {
    async fn read_rules(site: &Site, default_tip: &str) -> Result<(Settings, Option<CheckOnly>, Self)> {
        let (check_only, settings) = match site.find_settings(default_tip).await? {
            Some(settings) => (site.check_only(&settings.config), settings),
            None if site.is_adoption(default_tip).await? => {
                (Some(CheckOnly::Adoption), site.settings(&site.job.trigger.commit).await?)
            }
            None => return Err(site.config_missing()),
        };
        let environment = settings.environment(&site.environment)?.0;
        let ledger = site.ledger(&settings.config);
        let view = async {
            if check_only.is_none() || site.is_branch_run() {
                ledger.view(environment, None).await.map(Some)
            } else {
                Ok(None)
            }
        };
        let reviewers = async {
            if check_only.is_none() { site.github.required_reviewers(environment).await } else { Ok(Vec::new()) }
        };
        let (view, reviewers) = tokio::try_join!(view, reviewers)?;
        let github = Self {
            site: site.clone(),
            ledger,
            view,
            history: History::default(),
            reviewers,
            restore: None,
            merged_pull_request: None,
        };
        Ok((settings, check_only, github))
    }

    pub(super) fn is_hosted(&self) -> bool {
        self.site.job.is_hosted
    }

    pub(super) fn check_runs(&self) -> Arc<dyn CheckRuns> {
        Arc::new(self.site.clone())
    }

    /// Promotion goes by git tree, which a change to ignored paths alters too. So a run started by hand may deploy
    /// unchanged components again, to an environment that another requires, when that tree has no good release there
    /// or its built files are gone.
    pub(super) async fn stepping_stone(
        &self,
        settings: &Settings,
        tree: &str,
        contents: &BTreeMap<String, String>,
    ) -> Result<Vec<PlannedComponent>> {
        let environment = &self.site.environment;
        let mut promotions = settings.config.environments.values().flat_map(|later| &later.requires);
        let may_step = self.site.job.trigger.event == Event::WorkflowDispatch
            && self.restore.is_none()
            && promotions.any(|promotion| same_name(&promotion.environment, environment));
        let Some(view) = self.view.as_ref().filter(|_| may_step) else { return Ok(Vec::new()) };
        let latest = self.ledger.latest_deploy_of(view, environment, tree).await?.and_then(|deploy| deploy.receipt);
        let live = Earlier::of(&Vec::from_iter(contents.keys().cloned()), &view.state.last_verified());
        if latest.is_some_and(|receipt| receipt.outcome == Outcome::Released)
            && earlier::expired(&self.site, &settings.config, &live).await?.is_empty()
        {
            return Ok(Vec::new());
        }
        let why = "this tree must be released here before it can be promoted";
        Ok(contents
            .iter()
            .map(|(name, content)| PlannedComponent { name: name.clone(), content: content.clone(), why: why.into() })
            .collect())
    }

    /// For a promotion or a restore, sets the plan's intent and brings in the earlier built files.
    pub(super) async fn reuse(&mut self, settings: &Settings, plan: &mut Plan) -> Result<Option<Vec<BuildResult>>> {
        plan.merged_pull_request = self.merged_pull_request;
        let promoted;
        let source = match (&self.restore, &plan.target.requires, &self.view) {
            (Some(restore), ..) => restore,
            (None, Some(promotion), Some(view)) => {
                promoted = Source::promotion(&self.ledger, view, promotion, &plan.tree).await?;
                &promoted
            }
            _ => return Ok(None),
        };
        plan.intent = source.intent.clone();
        source.collect(&self.site, &settings.config, &plan.component_names()).await.map(Some)
    }

    /// What already shows that the release job would refuse.
    pub(super) fn obstacle(&self, plan: &Plan) -> Option<Failure> {
        grant::check_freeze(plan, jiff::Timestamp::now())
            .and(grant::check_protected(&plan.subject.environment, &self.reviewers))
            .err()
    }

    pub(super) async fn look_ahead(&self, settings: &Settings, plan: &mut Plan) -> Result<Vec<Finding>> {
        super::outlook::look_ahead(self, &settings.config, plan, &Authors::of(&self.site.job, &self.history)).await
    }

    pub(super) async fn publish(&self, plan: &Plan, digest: &str) -> Result<()> {
        self.site.console.say(&plan_text(plan, digest));
        let ending = Ending::of_plan(plan, digest);
        publish::plan(&self.site, &Report::of_plan(plan, digest, &ending, self.site.job.run_url(plan.subject.run_id)))
            .await
    }
}

/// Every check of that name must succeed, since several workflows can post one.
#[async_trait]
impl CheckRuns for Site {
    async fn state(&self, name: &str) -> Result<CheckState> {
        let checks = self.github.latest_checks(&self.job.trigger.commit, name).await?;
        let conclusions: Option<Vec<String>> = checks.into_iter().map(|check| check.conclusion).collect();
        let badness = |conclusion: &String| match conclusion.as_str() {
            "success" => 0,
            "skipped" | "neutral" => 1,
            _ => 2,
        };
        let worst = conclusions.map(|conclusions| conclusions.into_iter().max_by_key(badness));
        Ok(worst.map_or(CheckState::Pending, |worst| worst.map_or(CheckState::Missing, CheckState::Concluded)))
    }
}
