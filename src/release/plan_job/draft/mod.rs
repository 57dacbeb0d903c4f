//! The plan job once it knows its scope. It runs the gates and builds, and seals their results into the plan.

mod changes;
mod needed_values;
mod sealing;

use std::cmp::Reverse;
use std::sync::Arc;

use async_trait::async_trait;
use futures::future::try_join_all;
use serde_json::{Value, json};

use super::input::{ActionsInput, PlanInput};
use super::selection::{Prospect, Selection, green_outcome};
use super::trial::Trial;
use super::warnings::{Warnings, may_remove_fetched_content};
use super::{image_access, vouchers};
use crate::evidence::{
    ChangesResult, Digest, Ending, Evidence, Failure, Finding, GrantRoute, Outcome, Reason, Result, Verdict,
    WorkflowSteps, cancelled,
};
use crate::release::actions::workflow_jobs::WorkflowUse;
use crate::release::assessment::Assessment;
use crate::release::proposal::Obstacle;
use crate::release::restore;
use crate::release::reuse::{self, LedgerHistory, Tested};
use crate::release::states::{DraftPlan, Evaluation, Facts, JobState};
use crate::repo::Tags;
use crate::report::count;
use crate::stages::checkout::Checkout;
use crate::stages::checks::{self, CheckRuns, Checks, ChecksInput, GateHistory, OtherBuilds, RunArtifacts};
use crate::stages::deploy::{self, Preflight, StepFault};
use crate::step::Values;
use crate::support::blocking;

/// A driver is told of this many files and findings. The plan has them all.
const MAX_REPORTED: usize = 50;

/// The results of the plan job's stages so far.
pub(super) struct Draft {
    input: Arc<PlanInput>,
    actions: Option<Arc<ActionsInput>>,
    assessment: Assessment,
    selection: Selection,
    checks: Arc<Checks>,
    /// The builds that were started beside the gates, until the driver asks for them.
    other_builds: Option<OtherBuilds>,
    /// The gates and builds that the change's own copy of the configuration adds or alters.
    trial: Option<Trial>,
    checkout: Checkout,
    /// What is wrong with the deploy's steps. It is found once the built files are known.
    step_faults: Vec<StepFault>,
    /// What is wrong with the workflow's own deploy steps.
    workflow_fault: Option<Failure>,
    /// The `changes` steps that have run. They come last, once nothing else stops the plan.
    changes: Vec<ChangesResult>,
    /// Read once the plan is known to ask for approval.
    warnings: Option<Warnings>,
    /// The hash of the tags that the deploy would see. It is read at the same time, if a step asks for a repository.
    tags_sha256: Option<String>,
    /// The jobs that can carry out an `external` step.
    workflows: Vec<WorkflowSteps>,
    /// Set once the plan is in the handover.
    digest: Option<Digest>,
    /// How the sealed plan gets its grant.
    route: GrantRoute,
}

impl Draft {
    /// Works out the scope and what would be released, and refuses steps that cannot work on this runner.
    pub(super) async fn new(input: Arc<PlanInput>, actions: Option<Arc<ActionsInput>>) -> Result<Self> {
        let runner = &input.runner;
        let assessment = input.assess().await?;
        let selection = Selection::of(&input, actions.as_deref(), &assessment).await?;
        let assessment = selection.quiet_push.as_ref().map_or(assessment, |push| push.assessment.clone());
        let checkout = Checkout::new(input.change.repo.clone(), runner.clone(), input.settings.config.clone());
        let values = step_values(&input, &selection);
        let tested = Tested::new(&input.settings, &input.change.repo, &input.subject, &assessment, values.clone());
        let checks = ChecksInput {
            runner: runner.clone(),
            config: input.settings.config.clone(),
            checkout: checkout.clone(),
            contents: selection.target.checkout,
            commit: input.subject.commit.clone(),
            components: selection.component_names(),
            values,
            gate_values: Arc::new(tested.clone()),
            handover: input.handover.folder().into(),
            check_runs: actions.as_ref().map(|actions| Arc::new(actions.context.clone()) as Arc<dyn CheckRuns>),
            artifacts: actions.as_ref().map(|actions| Arc::new(actions.context.clone()) as Arc<dyn RunArtifacts>),
            reused: selection.reused_builds.clone(),
            promotes_builds: input.settings.config.promotes(&input.subject.environment),
            is_redeploy: actions.as_ref().is_some_and(|actions| actions.context.inputs.redeploy),
            runs_steps: restore::runs_steps(&selection.intent),
            image_access: image_access::of(&input, actions.as_deref()).await?,
            is_trial: false,
            cache_rules: vouchers::cache_rules(&input, actions.as_deref()),
            history: gate_history(&input, actions.as_deref(), tested),
        };
        let trial = Trial::of(&input, &checks, input.runner_kind(actions.as_deref())).await?;
        let checks = Arc::new(Checks::new(checks));
        if selection.prospect.why_nothing_runs().is_none() {
            needed_values::check(&input, &selection)?;
            checks.check_runtime()?;
            deploy::check_runtime(&selection.target, input.runner_kind(actions.as_deref()))?;
        }
        Ok(Self {
            input,
            actions,
            assessment,
            selection,
            checks,
            other_builds: None,
            trial,
            checkout,
            step_faults: Vec::new(),
            workflow_fault: None,
            changes: Vec::new(),
            warnings: None,
            tags_sha256: None,
            workflows: Vec::new(),
            digest: None,
            route: GrantRoute::Review,
        })
    }

    /// Writes the scope to the log, and returns it as the driver's report.
    pub(super) fn announce_scope(&self) -> Value {
        let console = self.input.runner.console();
        let files = &self.assessment.scope.files;
        let names = self.selection.component_names().join(", ");
        console.say(&format!("Scope: {}; components: [{names}]", count(files.len(), "changed file")));
        let first =
            files.iter().take(MAX_REPORTED).map(|file| console.masked(&format!("{} {}", file.status, file.path)));
        json!({"files_changed": files.len(), "first_files": Vec::from_iter(first), "components": self.selection.components})
    }

    /// Returns every finding so far, once each, with those that block first.
    fn findings(&self, evidence: &Evidence) -> Vec<Finding> {
        let mut findings = self.assessment.findings.clone();
        findings.extend(self.selection.goal.value_findings(&self.selection.component_names()));
        findings.extend(self.trial.iter().flat_map(Trial::findings));
        findings.extend(checks::not_isolated(&Vec::from_iter(self.changes.iter().map(|changes| &changes.step))));
        let warnings = self.warnings.iter().flat_map(|warnings| warnings.findings.clone());
        let about_steps = self.step_faults.iter().filter_map(StepFault::finding).cloned();
        for finding in
            self.checks.findings().into_iter().chain(evidence.raised.clone()).chain(about_steps).chain(warnings)
        {
            if !findings.contains(&finding) {
                findings.push(finding);
            }
        }
        findings.sort_by_key(|finding| Reverse(finding.verdict));
        findings
    }

    fn verdict(&self, findings: &[Finding]) -> Verdict {
        if self.failure().is_some() {
            return Verdict::Block;
        }
        let least = if self.selection.freeze_override.is_some() { Verdict::Review } else { Verdict::Allow };
        findings.first().map_or(least, |worst| worst.verdict.max(least))
    }

    /// Returns what stops this plan: policy first, then an invalid copy of the configuration, a gate or a build, a deploy
    /// step, and the state of the environment.
    fn failure(&self) -> Option<Failure> {
        let proposal = self.input.proposal.as_ref();
        // An edit of the rules does not help a change that is held to the merged copy, so its author is told what would.
        let explained = |failure: Failure, cause: Obstacle| match proposal {
            Some(proposal) if !self.input.changes_only_rules() => proposal.explain(failure, &cause),
            _ => failure,
        };
        let of_target = || self.step_faults.iter().find_map(StepFault::failure).or(self.selection.prospect.obstacle());
        policy_failure(&self.assessment.findings)
            .map(|failure| explained(failure, Obstacle::Policy))
            .or_else(|| self.input.own_copy_fault())
            .or_else(|| Some(explained(self.checks.failure()?, Obstacle::Steps(self.checks.failed()))))
            .or_else(|| self.trial.as_ref()?.failure())
            .or_else(|| Some(explained(of_target()?.clone(), Obstacle::Environment)))
            .or_else(|| Some(explained(self.workflow_fault.clone()?, Obstacle::Workflow)))
            .or_else(|| {
                let failure = self.changes.iter().find_map(|changes| deploy::changes_failure(&changes.step))?;
                Some(explained(failure, Obstacle::Environment))
            })
    }

    /// Returns how the plan ends, or None if it goes on to ask for approval.
    fn early_ending(&self) -> Option<Ending> {
        if let Some(failure) = self.failure() {
            // Here only the change's own copy can be invalid. That is for its author to mend, like a failing gate.
            let outcome =
                if failure.reason == Reason::ConfigInvalid { Outcome::Blocked } else { failure.reason.outcome() };
            return Some(Ending::new(outcome, Some(failure)));
        }
        let prospect = &self.selection.prospect;
        let deploys = !matches!(prospect, Prospect::NothingChanged | Prospect::NothingToDeploy);
        let outcome = green_outcome(&self.input, deploys, prospect.already_released())?;
        let receipt_url = prospect.already_released().map(|release| release.receipt_url.clone());
        Some(Ending { receipt_url, ..Ending::new(outcome, None) })
    }

    /// Holds the deploy's steps against the files that they would get.
    async fn find_step_faults(&self) -> Result<Vec<StepFault>> {
        let preflight = Preflight {
            repo: self.input.change.repo.clone(),
            commit: self.input.subject.commit.clone(),
            scope: self.assessment.scope.clone(),
            builds: self.checks.builds(),
            target: self.selection.target.clone(),
            goes_back: self.selection.goal.restore.is_some(),
            workflows: self.workflows.clone(),
        };
        blocking(move || preflight.faults()).await
    }

    /// Reads the workflow's own deploy steps, if there are any, so that the digest covers them.
    async fn bind_workflows(&self) -> Result<Vec<WorkflowSteps>> {
        let (input, selection) = (&self.input, &self.selection);
        let (name, environment) = input.settings.environment(&input.subject.environment)?;
        let release = WorkflowUse { name: &name, environment, target: &selection.target, intent: &selection.intent };
        match (&self.actions, &input.settings.commit) {
            (Some(actions), Some(rules_commit)) if release.needs_two_halves() => {
                release.bind(&actions.context, &input.change.repo, rules_commit).await
            }
            (Some(actions), Some(_)) => {
                release.check_new_halves(&actions.context, &self.assessment.scope).await.map(|()| Vec::new())
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Hashes the tags that the deploy's own steps would see, so that the digest covers them.
    async fn read_deploy_tags(&self) -> Result<Option<String>> {
        if !self.selection.target.needs_git() {
            return Ok(None);
        }
        let fetching = self.checks.commit_files().await?.clone().export_repositories(Tags::Reached);
        let exported = self.input.runner.cancel().run_until_cancelled(fetching).await.ok_or_else(cancelled)??;
        Ok(Some(exported.tags_sha256))
    }

    /// Pins the images of the deploy's own steps, so that the digest covers them.
    async fn pin_deploy_images(&self) -> Result<()> {
        if self.input.check_only.is_some() || !matches!(self.selection.prospect, Prospect::Open) {
            return Ok(());
        }
        let runner = &self.input.runner;
        let images = Vec::from_iter(self.selection.target.steps().filter_map(|step| step.image.as_ref()));
        let pinning = try_join_all(images.into_iter().map(|image| runner.pin_image(image)));
        runner.cancel().run_until_cancelled(pinning).await.ok_or_else(cancelled)?.map(drop)
    }
}

#[async_trait]
impl DraftPlan for Draft {
    async fn run_gates(&mut self) -> Result<Value> {
        if self.selection.prospect.why_nothing_runs().is_none() {
            // The gates of a plan that is already blocked still run, for the author's sake. Its builds do not.
            let starts_builds = self.failure().is_none();
            let (builds, pins) = tokio::join!(self.checks.run_gates(starts_builds), self.pin_deploy_images());
            self.other_builds = builds?;
            pins?;
        }
        let gates = self.checks.gates().into_iter().map(|gate| {
            let step = gate.step;
            json!({"gate": step.name, "status": step.status, "detail": step.detail, "tests": gate.tests, "output": step.tail})
        });
        Ok(json!({"gates": Vec::from_iter(gates)}))
    }

    async fn build(&mut self) -> Result<Value> {
        if let Some(builds) = self.other_builds.take() {
            builds.finish().await?;
        }
        if self.early_ending().is_none() {
            match self.bind_workflows().await {
                Err(unfit) if unfit.reason == Reason::DeployCannotRun => self.workflow_fault = Some(unfit),
                bound => self.workflows = bound?,
            }
            self.step_faults = self.find_step_faults().await?;
        }
        if let Some(trial) = &self.trial
            && self.failure().is_none()
        {
            trial.run().await?;
        }
        self.changes = self.run_changes().await?;
        let builds = self.checks.builds().into_iter().map(|build| {
            let step = build.step;
            json!({"build": step.name, "status": step.status, "detail": step.detail, "output": step.tail})
        });
        Ok(json!({"builds": Vec::from_iter(builds)}))
    }

    async fn evaluate_policy(&mut self, evidence: &Evidence) -> Result<Evaluation> {
        let ending = self.early_ending();
        if let (None, Some(actions), Some(ledger)) = (&ending, &self.actions, &self.input.ledger) {
            let builds = self.checks.builds();
            // The deploy needs the checkout even if no gate or build did.
            let files = self.checks.commit_files().await?;
            let mut warnings = Warnings::read(&self.input, actions, ledger, &self.selection, &builds).await?;
            // Where neither this commit nor its change concerns such content, the earlier commits are not fetched.
            if files.has_fetched_content() || self.assessment.scope.files.iter().any(may_remove_fetched_content) {
                warnings.check_earlier_checkouts(&self.input, &self.selection, &self.checkout).await?;
            }
            self.warnings = Some(warnings);
        }
        if ending.is_none() {
            self.tags_sha256 = self.read_deploy_tags().await?;
        }
        let findings = self.findings(evidence);
        let verdict = self.verdict(&findings);
        let report = json!({
            "verdict": verdict,
            "findings": findings[..findings.len().min(MAX_REPORTED)],
            "outcome": ending.as_ref().map(|ending| ending.outcome),
            "failure": ending.as_ref().map(|ending| &ending.failure),
        });
        Ok(Evaluation { verdict, ending, report })
    }

    async fn request_approval(&mut self, justification: Option<String>, evidence: &Evidence) -> Result<Digest> {
        self.seal(&Ending::new(Outcome::AwaitingApproval, None), justification, evidence).await
    }
}

#[async_trait]
impl JobState for Draft {
    fn facts(&self) -> Facts {
        Facts {
            components: self.selection.component_names(),
            files_changed: self.assessment.scope.files.len(),
            ..Facts::of(&self.input.subject, None)
        }
    }

    async fn close(mut self: Box<Self>, ending: Ending, evidence: &Evidence) -> Ending {
        let console = self.input.runner.console().clone();
        let mut ending = ending.masked(|text| console.masked(text));
        if let Some(builds) = self.other_builds.take() {
            builds.abandon("the plan ended first").await;
        }
        self.input.runner.clean_up().await;
        if self.digest.is_none() && ending.outcome != Outcome::Error {
            match self.seal(&ending, None, evidence).await {
                Ok(_) => {}
                // A plan that already says no keeps its own reason when its check cannot be posted.
                Err(failure) if ending.failure.is_some() => console.annotate("warning", &[], &failure.message),
                Err(failure) => ending = failure.into(),
            }
        }
        if let Some(digest) = &self.digest {
            self.checks.name_cache_writer(digest);
        }
        if ending.outcome == Outcome::AwaitingApproval && self.route == GrantRoute::RulesInOwnRun {
            ending.outcome = Outcome::Approved;
        }
        Ending { digest: self.digest, ..ending }
    }
}

fn step_values(input: &PlanInput, selection: &Selection) -> Values {
    reuse::step_values(&input.subject, &selection.goal.values, &selection.target)
}

/// Returns the earlier results of gates. A plan that cannot release has none, and runs every gate.
fn gate_history(input: &PlanInput, actions: Option<&ActionsInput>, tested: Tested) -> Option<Arc<dyn GateHistory>> {
    let (None, Some(actions), Some(ledger)) = (input.check_only, actions, &input.ledger) else { return None };
    // `redeploy` is meant to pick up what has changed outside the commit.
    let may_reuse = !actions.context.inputs.redeploy;
    let merged = actions.merged_pull_request;
    Some(Arc::new(LedgerHistory::new(tested, &input.runner, &ledger.archive, &ledger.view, merged, may_reuse)))
}

/// Returns those of the steps' values that the release job has too, which leaves out any that only gates and builds use.
fn values_of_target(input: &PlanInput, selection: &Selection) -> Values {
    let mut values = step_values(input, selection);
    values.retain(|name, _| selection.target.values.contains_key(name) || !selection.goal.values.contains_key(name));
    values
}

/// Returns the failure for the first finding that blocks, if any does.
fn policy_failure(findings: &[Finding]) -> Option<Failure> {
    let mut blocking = findings.iter().filter(|finding| finding.verdict == Verdict::Block);
    let first = blocking.next()?;
    let place = first.path.as_ref().map(|path| format!(" in `{path}`")).unwrap_or_default();
    let more = match blocking.count() {
        0 => String::new(),
        others => format!(" The plan has {} that would block it too.", count(others, "more finding")),
    };
    let message = format!("Policy blocks this release (`{}`{place}): {}{more}", first.rule, first.advice());
    Some(Reason::PolicyBlocked.because(message))
}
