//! Decides what a plan would release, and whether the environment lets it.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::input::{ActionsInput, LedgerInput, PlanInput, inquiry};
use super::quiet_push::QuietPush;
use crate::config::{Environment, Need};
use crate::evidence::{
    AlreadyReleased, BuildResult, CheckOnly, Deployed, Event, Failure, FreezeOverride, Intent, Outcome,
    PlannedComponent, Result, Rollback,
};
use crate::release::approval::{Authors, clauses, environment_review, freezes};
use crate::release::assessment::Assessment;
use crate::release::change::Span;
use crate::release::live::{Goal, RollbackOutlook};
use crate::release::restore::RestorePoint;
use crate::stages::checks;

/// Why each planned component takes part, by its name.
type Reasons = BTreeMap<String, &'static str>;

/// Whether a plan can lead to a deploy, as far as is known before any gate runs.
pub(super) enum Prospect {
    Open,
    /// No component takes part.
    NothingChanged,
    /// The components that take part have no deploy step here. Their gates still run.
    NothingToDeploy,
    /// The pull request's last release had all that it would deploy.
    AlreadyReleased(Box<AlreadyReleased>),
    /// The environment takes no release now, as in a freeze. The gates still run, for the author's sake.
    Closed(Failure),
    /// The run's tag is refused, or built files that must come from an earlier release cannot be had. So nothing runs.
    Impossible(Failure),
}

impl Prospect {
    /// Says why no gate or build runs, if none does.
    pub(super) fn why_nothing_runs(&self) -> Option<&'static str> {
        match self {
            Self::Open | Self::NothingToDeploy | Self::Closed(_) => None,
            Self::AlreadyReleased(release) => release.has_tested_head.then_some("this commit was already released"),
            Self::NothingChanged => Some("there is nothing to release"),
            Self::Impossible(_) => Some("the release cannot go ahead"),
        }
    }

    pub(super) fn already_released(&self) -> Option<&AlreadyReleased> {
        if let Self::AlreadyReleased(release) = self { Some(release) } else { None }
    }

    /// Returns what keeps the plan from asking for approval, whatever its gates and findings say.
    pub(super) fn obstacle(&self) -> Option<&Failure> {
        match self {
            Self::Open | Self::NothingChanged | Self::NothingToDeploy | Self::AlreadyReleased(_) => None,
            Self::Closed(failure) | Self::Impossible(failure) => Some(failure),
        }
    }
}

/// What a plan would release.
pub(super) struct Selection {
    pub(super) goal: Goal,
    pub(super) components: Vec<PlannedComponent>,
    /// The environment, with only the steps and probes of those components.
    pub(super) target: Environment,
    pub(super) intent: Intent,
    /// For a promotion or a restore: the earlier builds, whose archives are now in the handover.
    pub(super) reused_builds: Vec<BuildResult>,
    /// The last verified release of each of those components.
    pub(super) replaces: BTreeMap<String, Deployed>,
    /// What a failure could go back to. It is read only for a plan that could deploy.
    pub(super) rollback: Option<RollbackOutlook>,
    /// The freezes that the `override` input lets it pass. Its reason is not masked yet.
    pub(super) freeze_override: Option<FreezeOverride>,
    pub(super) prospect: Prospect,
    /// Set for a push that plans nothing, although the environment differs from its branch.
    pub(super) quiet_push: Option<QuietPush>,
    /// The authors, once they have all been read. Those of a branch that is compared with its live commit are read later.
    pub(super) authors: Option<Authors>,
}

impl Selection {
    /// Chooses the components, without asking whether the environment lets them in.
    pub(super) async fn choose(
        input: &PlanInput,
        actions: Option<&ActionsInput>,
        assessment: &Assessment,
    ) -> Result<Self> {
        let goal = goal(input, actions, assessment).await?;
        let mut reasons = changed_components(input, assessment, &goal);
        let mut released = None;
        let mut quiet_push = None;
        if let Some(why) = why_redeploy(input, actions, assessment, &goal, &reasons).await? {
            for name in goal.component_names() {
                reasons.entry(name.clone()).or_insert(why);
            }
        } else if let Some(actions) = actions
            && reasons.keys().any(|name| goal.deploys(name))
        {
            // Re-running all jobs is the way to put back a release that another has replaced.
            let is_rerun = input.subject.run_attempt > 1;
            released = already_released(input, actions, assessment, &goal).await?;
            released.take_if(|release| is_rerun && !release.is_live);
            quiet_push = QuietPush::find(input, actions, assessment, &goal).await?;
        }
        if quiet_push.is_some() {
            reasons.clear();
        } else if released.is_some() {
            reasons.retain(|name, _| assessment.scope.components.contains(name));
        } else if let (None, Some(ledger)) = (input.check_only, &input.ledger) {
            add_components_without_files(&mut reasons, &goal, ledger).await?;
        }
        let names: Vec<String> = reasons.keys().cloned().collect();
        // A restore can put back components that today's configuration no longer has, so the goal supplies their sources.
        let mut sources = assessment.sources.clone();
        sources.extend(goal.sources(&names));
        let planned = |(name, why): (String, &str)| {
            let content = sources.get(&name).cloned().unwrap_or_default();
            PlannedComponent { name, content, why: why.into() }
        };
        let mut replaces = input.ledger.as_ref().map(|ledger| ledger.view.state.last_verified()).unwrap_or_default();
        replaces.retain(|component, _| names.contains(component));
        let prospect = if let Some(fault) = actions.and_then(|actions| actions.tag_fault.clone()) {
            Prospect::Impossible(fault)
        } else if let Some(release) = released {
            Prospect::AlreadyReleased(Box::new(release))
        } else if names.is_empty() {
            Prospect::NothingChanged
        } else if !names.iter().any(|name| goal.deploys(name)) {
            Prospect::NothingToDeploy
        } else {
            Prospect::Open
        };
        let selection = Self {
            components: reasons.into_iter().map(planned).collect(),
            target: goal.environment.for_components(&names),
            intent: actions.and_then(|actions| actions.restore.as_ref()).map_or(Intent::Release, RestorePoint::intent),
            reused_builds: Vec::new(),
            replaces,
            rollback: None,
            freeze_override: None,
            prospect,
            quiet_push,
            authors: None,
            goal,
        };
        Ok(selection)
    }

    /// Chooses the components, and finds out whether the environment lets them in.
    pub(super) async fn of(input: &PlanInput, actions: Option<&ActionsInput>, assessment: &Assessment) -> Result<Self> {
        let mut selection = Self::choose(input, actions, assessment).await?;
        if let (Prospect::Open, None, Some(ledger)) = (&selection.prospect, input.check_only, &input.ledger) {
            selection.prospect = match selection.read_earlier_releases(input, actions, ledger).await {
                Ok(()) => {
                    let authors = selection.known_authors(input, actions).await?;
                    let is_open =
                        selection.check_open(input, actions).and_then(|()| clauses::check_authors_known(&authors));
                    selection.authors = (input.change.span != Span::SinceLive).then_some(authors);
                    is_open.map_or_else(Prospect::Closed, |()| Prospect::Open)
                }
                Err(failure) if failure.reason.outcome() == Outcome::Error => return Err(failure),
                Err(failure) => Prospect::Impossible(failure),
            };
        }
        Ok(selection)
    }

    pub(super) fn component_names(&self) -> Vec<String> {
        self.components.iter().map(|component| component.name.clone()).collect()
    }

    /// Returns what a failure would lead to, if every earlier build can still be had.
    pub(super) fn rollback_promise(&self) -> Rollback {
        match &self.rollback {
            Some(outlook) => outlook.promise,
            None => Rollback::without_redeploy(&self.target).unwrap_or(Rollback::NoEarlierRelease),
        }
    }

    /// Works out the rollback and, for a promotion or a restore, brings the earlier built files into the handover.
    async fn read_earlier_releases(
        &mut self,
        input: &PlanInput,
        actions: Option<&ActionsInput>,
        ledger: &LedgerInput,
    ) -> Result<()> {
        let LedgerInput { view, archive } = ledger;
        let names = self.component_names();
        self.intent = self.goal.intent(&names)?;
        let reused = self.goal.reused_builds(&names);
        checks::refuse_exposure(&input.runner, &input.settings.config, reused.keys().map(|name| name.as_str()))?;
        let (builds, rollback) = tokio::try_join!(
            archive.collect(view, &reused, &input.handover),
            RollbackOutlook::read(archive, view, &self.goal, &input.subject.commit, &names, input.runner_kind(actions)),
        )?;
        self.reused_builds = builds;
        self.rollback = Some(rollback);
        Ok(())
    }

    /// Applies the `override` input, and fails for what already shows that the release job would refuse.
    fn check_open(&mut self, input: &PlanInput, actions: Option<&ActionsInput>) -> Result<()> {
        let name = &input.subject.environment;
        let now = Timestamp::now();
        if let Some(ledger) = &input.ledger {
            clauses::check_unspent(&input.subject, &ledger.view)?;
        }
        if let Some(reason) = actions.and_then(|actions| actions.context.inputs.override_reason.as_ref()) {
            self.freeze_override = freezes::override_of(&self.target, &self.intent, reason, now);
        }
        freezes::check_freeze(name, &self.target, &self.intent, self.freeze_override.as_ref(), now)?;
        let Some(actions) = actions else { return Ok(()) };
        match &actions.boundary {
            Some(boundary) => boundary.check(name, &self.target.approval, &actions.context.job.trigger.default_branch),
            None => environment_review::check_protected(name, &actions.reviewers),
        }
    }

    /// Returns the authors that decide whether the plan is refused with `authors_unknown`. Where a branch is compared
    /// with its live commit, the commits that have been read already decide that, so no request is made.
    async fn known_authors(&self, input: &PlanInput, actions: Option<&ActionsInput>) -> Result<Authors> {
        let change = &input.change;
        match actions.filter(|_| !self.target.approval.allow_self) {
            None => Ok(Authors::nobody()),
            Some(actions) if change.span == Span::SinceLive => Ok(Authors::of(&actions.context.job, &change.history)),
            Some(actions) => Authors::read(&actions.context, change.span, &change.history).await,
        }
    }
}

/// Returns the outcome of a plan that nothing blocks, or None if it must ask for approval. The plan job and the record
/// job both decide here. `deploys` tells whether a step serves any of its components.
pub(super) fn green_outcome(input: &PlanInput, deploys: bool, released: Option<&AlreadyReleased>) -> Option<Outcome> {
    // Whoever pushed a tag that does not match must hear that, also when its content is live.
    if input.changes_only_rules() || input.check_only == Some(CheckOnly::OtherTag) {
        Some(Outcome::Checked)
    } else if !deploys {
        Some(Outcome::NothingToRelease)
    } else if input.check_only.is_some() {
        Some(Outcome::Checked)
    } else {
        released.map(|_| Outcome::AlreadyReleased)
    }
}

/// Returns what the environment should hold. A plan that cannot release promotes and restores nothing.
pub(super) async fn goal(input: &PlanInput, actions: Option<&ActionsInput>, assessment: &Assessment) -> Result<Goal> {
    let Some(inquiry) = inquiry(input, assessment) else {
        let (_, environment) = input.settings.environment(&input.subject.environment)?;
        return Ok(Goal::with_values(
            &input.settings.config,
            environment.clone(),
            &assessment.sources,
            &input.values.release,
        ));
    };
    match actions {
        Some(ActionsInput { restore: Some(point), context, .. }) => {
            inquiry.restore_goal(point, &input.change.repo, &context.job.trigger.commit).await
        }
        _ => inquiry.release_goal().await,
    }
}

/// Returns the components that need a release, and those whose gates must run because the change touches them.
pub(super) fn changed_components(input: &PlanInput, assessment: &Assessment, goal: &Goal) -> Reasons {
    let state = input.ledger.as_ref().map(|ledger| &ledger.view.state);
    let mut reasons = state.map(|state| goal.outdated(state)).unwrap_or_default();
    let mut touched = Vec::from_iter(&assessment.scope.components);
    match input.change.span {
        Span::PullRequest if touched.iter().any(|name| goal.deploys(name)) => {}
        // A pull request with nothing to deploy releases only to take its own earlier work out of the environment.
        Span::PullRequest => {
            let holds_its_work = |name: &String| {
                let component = state.and_then(|state| state.components.get(name));
                component.zip(input.subject.pull_request).is_some_and(|(live, number)| live.may_hold_work_of(number))
            };
            if !reasons.keys().any(holds_its_work) {
                reasons.clear();
            }
        }
        // On a branch the ledger alone says what must be deployed.
        Span::SinceLive | Span::WholeBranch | Span::ReplacedBranch => {
            touched.retain(|name| !goal.deploys(name) || reasons.contains_key(*name))
        }
        Span::Restore => touched.clear(),
    }
    reasons.extend(touched.into_iter().map(|name| (name.clone(), "the change touches it, or something that it needs")));
    reasons
}

/// Returns the pull request's last release, if that had all that this plan would deploy.
pub(super) async fn already_released(
    input: &PlanInput,
    actions: &ActionsInput,
    assessment: &Assessment,
    goal: &Goal,
) -> Result<Option<AlreadyReleased>> {
    let (config, touched) = (&input.settings.config, &assessment.scope.components);
    let Some(inquiry) = inquiry(input, assessment) else { return Ok(None) };
    let Some((entry, receipt)) = inquiry.covering_release(goal, &input.subject, touched).await? else {
        return Ok(None);
    };
    // Gates see ignored files and the commit's id too, and a check that something else posts can change at any time.
    let is_outside_check = |need: &Need| matches!(need, Need::Gate(name) if config.gates[name].step().is_none());
    let tested_values = receipt.given_values();
    let has_tested_head = receipt.subject.commit == input.subject.commit
        && input.values.release.iter().all(|(name, text)| tested_values.get(name) == Some(text))
        && !checks::selection(config, touched).iter().any(is_outside_check);
    Ok(Some(AlreadyReleased {
        approver: receipt.approver().unwrap_or_default(),
        digest: receipt.digest,
        commit: receipt.subject.commit,
        receipt_url: actions.context.entry_url(config, &entry),
        receipt: entry,
        is_live: !goal.outdated(&inquiry.view.state).keys().any(|name| touched.contains(name)),
        has_tested_head,
    }))
}

/// Adds each component that shares a step with the planned ones, and whose live built files that step cannot be given.
async fn add_components_without_files(reasons: &mut Reasons, goal: &Goal, ledger: &LedgerInput) -> Result<()> {
    // A component that is added can share further steps, so this repeats until none is.
    while reasons.keys().any(|name| goal.deploys(name)) {
        let planned: Vec<String> = reasons.keys().cloned().collect();
        for (name, builds) in goal.kept_builds(&planned) {
            if !ledger.archive.has_builds(&ledger.view, &builds).await? {
                reasons.insert(
                    name.clone(),
                    "it shares a deploy step with this release, and the files that were \
                     built for its live release are gone",
                );
            }
        }
        if reasons.len() == planned.len() {
            break;
        }
    }
    Ok(())
}

/// Says why components that are live as they should be are released again, if they are.
async fn why_redeploy(
    input: &PlanInput,
    actions: Option<&ActionsInput>,
    assessment: &Assessment,
    goal: &Goal,
    changed: &Reasons,
) -> Result<Option<&'static str>> {
    let Some(actions) = actions else { return Ok(None) };
    if actions.context.inputs.redeploy {
        return Ok(Some("the `redeploy` input asks for it"));
    }
    // Starting an environment's workflow by hand is the way to repair a promotion whose builds failed or are gone.
    let may_redeploy_for_promotion = input.subject.event == Event::WorkflowDispatch
        && actions.restore.is_none()
        && input.settings.config.is_required(&input.subject.environment)
        && !changed.keys().any(|name| goal.deploys(name));
    match inquiry(input, assessment) {
        Some(inquiry) if may_redeploy_for_promotion && !inquiry.can_be_promoted().await? => {
            Ok(Some("it must be released here again before it can be promoted"))
        }
        _ => Ok(None),
    }
}
