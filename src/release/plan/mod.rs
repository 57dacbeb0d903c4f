//! The first half of a release: from a change to a sealed plan.

mod on_github;
mod outlook;

use std::collections::BTreeMap;

use async_trait::async_trait;
use futures::future::try_join_all;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::survey::Survey;
use super::{Basis, Deploying, Evaluation, Facts, Handover, Planning, Settings, cancelled, earlier};
use crate::config::template;
use crate::evidence::{
    CheckOnly, Ending, Evidence, Failure, Finding, Intent, Outcome, PLAN_FORMAT, Plan, Reason, RepoPath, Result,
    Subject, Verdict,
};
use crate::ledger::EnvironmentState;
use crate::stages::checks::{Checks, ChecksInput};
use crate::stages::{deploy, scope};
use crate::step::{Runner, Values};
use on_github::OnGitHub;

/// A driver is told of this many files and findings. The plan has them all.
const MAX_REPORTED: usize = 50;

pub struct PlanInput {
    pub settings: Settings,
    pub subject: Subject,
    pub basis: Basis,
    pub runner: Runner,
    pub handover: Handover,
    /// None lets the plan ask for approval.
    pub check_only: Option<CheckOnly>,
    /// What the ledger says is live. Without it, only the components that the change touches are planned.
    pub state: Option<EnvironmentState>,
}

pub struct Planner {
    input: PlanInput,
    github: Option<OnGitHub>,
    /// Set once the scope is known.
    draft: Option<Draft>,
    raised: Vec<Finding>,
    digest: Option<String>,
}

struct Draft {
    plan: Plan,
    checks: Checks,
    /// What keeps this plan from asking for approval, whatever its gates and findings say.
    obstacle: Option<Failure>,
    /// Why no gate or build runs at all.
    idle: Option<&'static str>,
}

impl Planner {
    /// A planner that posts nothing.
    pub fn new(input: PlanInput) -> Self {
        Self { input, github: None, draft: None, raised: Vec::new(), digest: None }
    }

    pub fn settings(&self) -> &Settings {
        &self.input.settings
    }

    /// The digest, once the plan is sealed in the handover.
    pub fn digest(&self) -> Option<&str> {
        self.digest.as_deref()
    }

    async fn draft(&mut self) -> Result<Draft> {
        let PlanInput { settings, subject, basis, runner, handover, check_only, state } = &self.input;
        let Survey { mut scope, tree, contents, findings } =
            basis.survey(settings, state.is_some(), runner.console()).await?;
        let mut components =
            scope::plan_components(&scope, &contents, state.as_ref().map(EnvironmentState::live).as_ref());
        let mut replaces = state.as_ref().map(EnvironmentState::last_verified).unwrap_or_default();
        // A pull request that takes back what it had released must take it out of the environment too.
        let was_ours = |name: &String| replaces.get(name).is_some_and(|live| live.pull_request == subject.pull_request);
        let withdraws = subject.pull_request.is_some() && components.iter().any(|component| was_ours(&component.name));
        if basis.is_change() && scope.components.is_empty() && !withdraws {
            components.clear();
        }
        if let Some(github) = self.github.as_ref().filter(|_| components.is_empty()) {
            components = github.stepping_stone(settings, &tree, &contents).await?;
        }
        // A blocked plan is shown but never derived again, and a credential can be part of a file's name.
        if findings.iter().any(|finding| finding.verdict == Verdict::Block) {
            let paths =
                scope.files.iter_mut().flat_map(|file| std::iter::once(&mut file.path).chain(&mut file.old_path));
            paths.for_each(|path| *path = RepoPath(runner.console().masked(&path.text()).into_bytes()));
        }
        let names: Vec<String> = components.iter().map(|component| component.name.clone()).collect();
        let target = settings.environment(&subject.environment)?.1.for_components(&names);
        replaces.retain(|component, _| names.contains(component));
        let mut plan = Plan {
            format: PLAN_FORMAT,
            created_at: Timestamp::now(),
            subject: subject.clone(),
            outcome: Outcome::Interrupted,
            failure: None,
            check_only: *check_only,
            intent: Intent::Release,
            tree,
            base_commit: basis.base().into(),
            merged_pull_request: None,
            config: settings.stamp.clone(),
            scope,
            components,
            verdict: Verdict::Block,
            findings,
            gates: Vec::new(),
            builds: Vec::new(),
            images: BTreeMap::new(),
            rollback: earlier::rollback_of(&target, &names, &replaces),
            target,
            replaces,
            displaces: Vec::new(),
            reviews_before: Vec::new(),
            justification: None,
            diagnosis: None,
            audit: Vec::new(),
        };
        let (mut idle, mut obstacle, mut reused) =
            (names.is_empty().then_some("there is nothing to release"), None, None);
        if let Some(github) = self.github.as_mut().filter(|_| idle.is_none() && check_only.is_none()) {
            match github.reuse(settings, &mut plan).await {
                Ok(builds) => (reused, obstacle) = (builds, github.obstacle(&plan)),
                Err(failure) if failure.reason.outcome() == Outcome::Error => return Err(failure),
                Err(failure) => (idle, obstacle) = (Some("the release cannot go ahead"), Some(failure)),
            }
        }
        let checks = Checks::new(ChecksInput {
            runner: runner.clone(),
            config: settings.config.clone(),
            repo: basis.repo.clone(),
            commit: subject.commit.clone(),
            components: names,
            values: values(&plan),
            handover: handover.folder().into(),
            check_runs: self.github.as_ref().map(OnGitHub::check_runs),
            reused,
            run_gates: !matches!(plan.intent, Intent::Restore { .. }),
        });
        if idle.is_none() {
            checks.check_runtime()?;
            deploy::check_runtime(
                &plan.target,
                runner.host_steps(),
                self.github.as_ref().is_some_and(OnGitHub::is_hosted),
            )?;
        }
        Ok(Draft { plan, checks, obstacle, idle })
    }

    fn drafted(draft: &mut Option<Draft>) -> Result<&mut Draft> {
        draft.as_mut().ok_or_else(|| Reason::UsageInvalid.because("The scope has not been inspected."))
    }

    async fn seal(&mut self, outcome: Outcome, failure: Option<Failure>, evidence: &Evidence) -> Result<()> {
        let draft = Self::drafted(&mut self.draft)?;
        draft.take_results(&mut self.raised);
        let plan = &mut draft.plan;
        (plan.outcome, plan.failure, plan.created_at) = (outcome, failure, Timestamp::now());
        (plan.audit, plan.diagnosis) = (evidence.audit.clone(), evidence.diagnosis.clone());
        let digest = self.digest.insert(self.input.handover.seal(plan)?);
        match &self.github {
            Some(github) => github.publish(plan, digest).await,
            None => Ok(()),
        }
    }
}

impl Draft {
    /// Brings the plan up to date with the gates, builds and findings so far.
    fn take_results(&mut self, raised: &mut Vec<Finding>) {
        let Self { plan, checks, idle, obstacle } = self;
        (plan.gates, plan.builds) = (checks.gates(), checks.builds());
        if let Some(why) = idle {
            plan.gates.iter_mut().for_each(|gate| (gate.selected, gate.why) = (false, (*why).into()));
            plan.builds.iter_mut().for_each(|build| (build.selected, build.why) = (false, (*why).into()));
        }
        plan.images.extend(checks.images());
        for finding in checks.findings().into_iter().chain(raised.drain(..)) {
            if !plan.findings.contains(&finding) {
                plan.findings.push(finding);
            }
        }
        plan.findings.sort_by_key(|finding| std::cmp::Reverse(finding.verdict));
        let is_stopped = checks.failure().is_some() || obstacle.is_some();
        plan.verdict = if is_stopped {
            Verdict::Block
        } else {
            plan.findings.first().map_or(Verdict::Allow, |worst| worst.verdict)
        };
    }

    fn failure(&self) -> Option<Failure> {
        let mut blocks = self.plan.findings.iter().filter(|finding| finding.verdict == Verdict::Block);
        let policy = blocks.next().map(|first| {
            let place = first.path.iter().map(|path| format!(" in `{path}`")).collect::<String>();
            let more = match blocks.count() {
                0 => String::new(),
                count => format!(" {count} more findings block it too."),
            };
            Reason::PolicyBlocked.because(format!(
                "Policy blocks this release (`{}`{place}): {}{more}",
                first.rule,
                first.advice()
            ))
        });
        policy.or_else(|| self.checks.failure()).or_else(|| self.obstacle.clone())
    }
}

/// What gates and builds are told. The digest does not exist yet.
fn values(plan: &Plan) -> Values {
    let mut values = plan.subject.values();
    let url = plan.target.url.as_ref().and_then(|url| template::expand(url, |name| values.get(name)).ok());
    values.extend(url.map(|url| (template::URL.into(), url)));
    values
}

#[async_trait]
impl Planning for Planner {
    fn facts(&self) -> Facts {
        Facts::of(&self.input.subject, self.draft.as_ref().map(|draft| &draft.plan))
    }

    fn raise(&mut self, finding: Finding) {
        self.raised.push(finding);
    }

    async fn inspect_scope(&mut self) -> Result<Value> {
        let cancel = self.input.runner.cancel().clone();
        let draft = cancel.run_until_cancelled(self.draft()).await.ok_or_else(cancelled)??;
        let plan = &self.draft.insert(draft).plan;
        let console = self.input.runner.console();
        let files = plan.scope.files.iter().take(MAX_REPORTED);
        let files: Vec<String> = files.map(|file| console.masked(&format!("{} {}", file.status, file.path))).collect();
        console.say(&format!(
            "Scope: {} changed files; components: [{}]",
            plan.scope.files.len(),
            plan.component_names().join(", ")
        ));
        Ok(json!({"files_changed": plan.scope.files.len(), "first_files": files, "components": plan.components}))
    }

    async fn run_gates(&mut self) -> Result<Value> {
        let runner = &self.input.runner;
        let draft = Self::drafted(&mut self.draft)?;
        if draft.idle.is_none() {
            // The deploy's own images are pinned meanwhile, so that the digest covers them.
            let will_deploy = draft.plan.check_only.is_none() && draft.obstacle.is_none();
            let images = draft.plan.target.steps().filter_map(|step| step.image.clone()).filter(|_| will_deploy);
            let pins =
                try_join_all(images.map(|image| async { runner.pin_image(&image).await.map(|pin| (image, pin)) }));
            let (gates, pins) = tokio::join!(draft.checks.run_gates(), runner.cancel().run_until_cancelled(pins));
            gates?;
            draft.plan.images.extend(pins.ok_or_else(cancelled)??);
        }
        draft.take_results(&mut self.raised);
        let gates = draft.plan.gates.iter().map(|gate| {
            let step = &gate.step;
            json!({"gate": step.name, "status": step.status, "detail": step.detail, "tests": gate.tests, "output": step.tail})
        });
        Ok(json!({"gates": Vec::from_iter(gates)}))
    }

    async fn build(&mut self) -> Result<Value> {
        let draft = Self::drafted(&mut self.draft)?;
        if draft.idle.is_none() && draft.failure().is_none() {
            draft.checks.run_builds().await?;
        }
        draft.take_results(&mut self.raised);
        let builds = draft.plan.builds.iter().map(|build| &build.step);
        let builds = builds
            .map(|step| json!({"build": step.name, "status": step.status, "detail": step.detail, "output": step.tail}));
        Ok(json!({"builds": Vec::from_iter(builds)}))
    }

    async fn evaluate_policy(&mut self) -> Result<Evaluation> {
        let draft = Self::drafted(&mut self.draft)?;
        draft.take_results(&mut self.raised);
        let end = match draft.failure() {
            Some(failure) => Some((failure.reason.outcome(), Some(failure))),
            None if draft.plan.components.is_empty() => Some((Outcome::NothingToRelease, None)),
            None => draft.plan.check_only.map(|_| (Outcome::Checked, None)),
        };
        if let Some(github) = self.github.as_ref().filter(|_| end.is_none()) {
            self.raised.extend(github.look_ahead(&self.input.settings, &mut draft.plan).await?);
            draft.take_results(&mut self.raised);
        }
        let Plan { verdict, findings, .. } = &draft.plan;
        let (outcome, failure) = end.clone().unzip();
        let findings = &findings[..findings.len().min(MAX_REPORTED)];
        let report = json!({"verdict": verdict, "findings": findings, "outcome": outcome, "failure": failure});
        Ok(Evaluation { verdict: *verdict, end, report })
    }

    async fn request_approval(
        &mut self,
        justification: Option<String>,
        evidence: &Evidence,
    ) -> Result<Option<Box<dyn Deploying>>> {
        Self::drafted(&mut self.draft)?.plan.justification =
            justification.map(|words| self.input.runner.console().masked(&words));
        self.seal(Outcome::AwaitingApproval, None, evidence).await.map(|()| None)
    }

    async fn close(&mut self, ending: Ending, evidence: &Evidence) -> Ending {
        let mut ending = ending.masked(|text| self.input.runner.console().masked(text));
        // A driver that never looked at the scope still leaves a plan, so that its decisions get a receipt.
        if self.draft.is_none() && ending.outcome != Outcome::Error {
            self.draft =
                self.input.runner.cancel().clone().run_until_cancelled(self.draft()).await.and_then(Result::ok);
        }
        self.input.runner.clean_up().await;
        if self.digest.is_none() && self.draft.is_some() && ending.outcome != Outcome::Error {
            match self.seal(ending.outcome, ending.failure.clone(), evidence).await {
                Ok(()) => {}
                // A plan that says no is not made worse by a check that could not be posted.
                Err(failure) if ending.failure.is_some() => {
                    self.input.runner.console().annotate("warning", &[], &failure.message)
                }
                Err(failure) => ending = failure.into(),
            }
        }
        Ending { digest: self.digest.clone(), ..ending }
    }
}
