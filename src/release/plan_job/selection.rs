//! Decides what a plan would release, and whether the environment lets it.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::input::{ActionsInput, PlanInput};
use crate::config::Environment;
use crate::evidence::{BuildResult, Deployed, Event, Failure, Intent, Outcome, PlannedComponent, Result, Rollback};
use crate::release::approval::{clauses, environment};
use crate::release::assessment::Assessment;
use crate::release::change::Span;
use crate::release::live::{self, BuildSource, PreviousRelease};
use crate::stages::scope;

/// Whether a plan can lead to a deploy, as far as is known before any gate runs.
pub(super) enum Prospect {
    Open,
    NothingToRelease,
    /// The environment takes no release now, as in a freeze. The gates still run, for the author's sake.
    Closed(Failure),
    /// The built files that the plan must take from an earlier release cannot be had, so nothing runs.
    Impossible(Failure),
}

impl Prospect {
    /// Says why no gate or build runs, if none does.
    pub(super) fn why_nothing_runs(&self) -> Option<&'static str> {
        match self {
            Self::Open | Self::Closed(_) => None,
            Self::NothingToRelease => Some("there is nothing to release"),
            Self::Impossible(_) => Some("the release cannot go ahead"),
        }
    }

    /// Returns what keeps the plan from asking for approval, whatever its gates and findings say.
    pub(super) fn obstacle(&self) -> Option<&Failure> {
        match self {
            Self::Open | Self::NothingToRelease => None,
            Self::Closed(failure) | Self::Impossible(failure) => Some(failure),
        }
    }
}

/// What a plan would release.
pub(super) struct Selection {
    pub(super) components: Vec<PlannedComponent>,
    /// The environment, with only the steps and probes of those components.
    pub(super) target: Environment,
    pub(super) intent: Intent,
    /// For a promotion or a restore: the earlier builds, whose archives are now in the handover.
    pub(super) reused_builds: Option<Vec<BuildResult>>,
    /// The last verified release of each of those components.
    pub(super) replaces: BTreeMap<String, Deployed>,
    /// What a failure would lead to, if every earlier build can still be had.
    pub(super) rollback: Rollback,
    /// The merged pull request that is told of this release.
    pub(super) merged_pull_request: Option<u64>,
    pub(super) prospect: Prospect,
}

impl Selection {
    pub(super) async fn of(input: &PlanInput, actions: Option<&ActionsInput>, assessment: &Assessment) -> Result<Self> {
        let mut components = changed_components(input, assessment);
        if let Some(actions) = actions
            && components.is_empty()
        {
            components = redeploy_for_promotion(input, actions, assessment).await?;
        }
        let names: Vec<String> = components.iter().map(|component| component.name.clone()).collect();
        let (_, environment) = input.settings.environment(&input.subject.environment)?;
        let target = environment.for_components(&names);
        let mut replaces = input.view.as_ref().map(|view| view.state.last_verified()).unwrap_or_default();
        replaces.retain(|component, _| names.contains(component));
        let mut selection = Self {
            rollback: live::rollback_of(&target, &names, &replaces),
            prospect: if names.is_empty() { Prospect::NothingToRelease } else { Prospect::Open },
            components,
            target,
            intent: Intent::Release,
            reused_builds: None,
            replaces,
            merged_pull_request: None,
        };
        if let Some(actions) = actions
            && !names.is_empty()
            && input.check_only.is_none()
        {
            selection.merged_pull_request = actions.merged_pull_request;
            selection.prospect = match selection.reuse_builds(input, actions, assessment).await {
                Ok(()) => selection.check_open(input, actions).map_or_else(Prospect::Closed, |()| Prospect::Open),
                Err(failure) if failure.reason.outcome() == Outcome::Error => return Err(failure),
                Err(failure) => Prospect::Impossible(failure),
            };
        }
        Ok(selection)
    }

    pub(super) fn component_names(&self) -> Vec<String> {
        self.components.iter().map(|component| component.name.clone()).collect()
    }

    /// For a promotion or a restore, brings the earlier built files into the handover.
    async fn reuse_builds(&mut self, input: &PlanInput, actions: &ActionsInput, assessment: &Assessment) -> Result<()> {
        let source = match (&actions.restore, &self.target.requires, &input.view) {
            (Some(point), ..) => BuildSource::restore(point),
            (None, Some(promotion), Some(view)) => {
                BuildSource::promotion(&actions.ledger, view, promotion, &assessment.tree).await?
            }
            _ => return Ok(()),
        };
        self.intent = source.intent.clone();
        let builds = source.collect(&actions.context, &input.settings.config, &self.component_names()).await?;
        self.reused_builds = Some(builds);
        Ok(())
    }

    /// Fails for what already shows that the release job would refuse.
    fn check_open(&self, input: &PlanInput, actions: &ActionsInput) -> Result<()> {
        let name = &input.subject.environment;
        clauses::check_freeze(name, &self.target, &self.intent, Timestamp::now())?;
        environment::check_protected(name, &actions.reviewers)
    }
}

/// Returns the components that the change touches, and those that differ from what is live.
fn changed_components(input: &PlanInput, assessment: &Assessment) -> Vec<PlannedComponent> {
    let state = input.view.as_ref().map(|view| &view.state);
    let live = state.map(|state| state.live());
    let components = scope::plan_components(&assessment.scope, &assessment.contents, live.as_ref());
    if input.change.span != Span::PullRequest || !assessment.scope.components.is_empty() {
        return components;
    }
    // A pull request that touches nothing releases only to take its own earlier code out of the environment.
    let verified = state.map(|state| state.last_verified()).unwrap_or_default();
    let pull_request = input.subject.pull_request;
    let is_ours = |component: &PlannedComponent| {
        pull_request.is_some() && verified.get(&component.name).is_some_and(|live| live.pull_request == pull_request)
    };
    if components.iter().any(is_ours) { components } else { Vec::new() }
}

/// Returns every component when a run that was started by hand must deploy them again before they can be promoted.
///
/// That is so when this git tree has no good release here, or when the built files of what is live are gone.
async fn redeploy_for_promotion(
    input: &PlanInput,
    actions: &ActionsInput,
    assessment: &Assessment,
) -> Result<Vec<PlannedComponent>> {
    let (config, environment) = (&input.settings.config, &input.subject.environment);
    let mut promotions = config.environments.values().flat_map(|later| &later.requires);
    let may_redeploy = input.subject.event == Event::WorkflowDispatch
        && actions.restore.is_none()
        && promotions.any(|promotion| environment.matches(&promotion.environment));
    let (true, Some(view)) = (may_redeploy, &input.view) else { return Ok(Vec::new()) };
    let latest = actions.ledger.latest_deploy_of(view, environment, &assessment.tree).await?;
    let releases =
        PreviousRelease::of(&Vec::from_iter(assessment.contents.keys().cloned()), &view.state.last_verified());
    if latest.and_then(|deploy| deploy.receipt).is_some_and(|receipt| receipt.outcome == Outcome::Released)
        && live::expired(&actions.context, config, &releases).await?.is_empty()
    {
        return Ok(Vec::new());
    }
    let why = "this tree must be released here before it can be promoted";
    let contents = assessment.contents.clone().into_iter();
    Ok(contents.map(|(name, content)| PlannedComponent { name, content, why: why.into() }).collect())
}
