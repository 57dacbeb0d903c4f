//! A release whose stages only note that they ran, behind the real state machine and dispatcher.

use crate::evidence::Ending;
use std::sync::{Arc, Mutex};

use crate::agent::asking::Person;
use crate::agent::{self, Asker, Chain, Dispatcher, Driver, Place, Reply, Setting, Tool};
use crate::config::{self, Config, Dimension};
use crate::evidence::*;
use crate::release::{DraftPlan, Evaluation, Facts, JobState, NewPlan, Release, RunningDeploy, SealedPlan};
use crate::step::Console;
use async_trait::async_trait;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

#[derive(Debug, Clone)]
pub(super) struct Situation {
    pub verdict: Verdict,
    /// False is the plan job, which has no source of grants.
    pub can_deploy: bool,
    pub approved: bool,
    pub deploys: bool,
    pub verifies: bool,
    pub deploy_takes: std::time::Duration,
    pub gate_output: String,
}

impl Default for Situation {
    fn default() -> Self {
        Self {
            verdict: Verdict::Allow,
            can_deploy: true,
            approved: true,
            deploys: true,
            verifies: true,
            deploy_takes: Default::default(),
            gate_output: "ok".into(),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Trace {
    pub stages: Vec<&'static str>,
    pub justification: Option<String>,
    pub findings: Vec<Finding>,
    /// As it was when the release closed.
    pub evidence: Evidence,
}

#[derive(Clone, Default)]
pub(super) struct Memory {
    pub situation: Situation,
    pub cancel: CancellationToken,
    trace: Arc<Mutex<Trace>>,
}

impl Memory {
    pub(super) fn new(situation: Situation) -> Self {
        Self { situation, ..Self::default() }
    }

    pub(super) fn trace(&self) -> Trace {
        self.trace.lock().unwrap().clone()
    }

    pub(super) fn count(&self, stage: &str) -> usize {
        self.trace.lock().unwrap().stages.iter().filter(|ran| **ran == stage).count()
    }

    pub(super) fn release(&self) -> Release {
        let release = Release::plan(Box::new(self.clone()), self.cancel.clone());
        let release_job = Box::new(self.clone());
        if self.situation.can_deploy { release.continuing_with(|_| release_job) } else { release }
    }

    pub(super) fn dispatcher(&self, chain: Chain, asker: Asker) -> Dispatcher {
        Dispatcher::new(self.release(), chain, Driver::Model, asker, Console::terminal())
    }

    pub(super) fn setting(&self, place: Place) -> Setting {
        let (console, cancel) = (Console::terminal(), self.cancel.clone());
        Setting { place, request: None, policies: Default::default(), console, cancel }
    }

    /// Drives the release under this `agent:` section.
    pub(super) async fn drive(&self, section: &str, place: Place) -> Ending {
        agent::drive(self.release(), &configured(section).unwrap(), self.setting(place)).await
    }

    fn note(&self, stage: &'static str) {
        self.trace.lock().unwrap().stages.push(stage);
    }

    fn closed(&self, ending: Ending, evidence: &Evidence) -> Ending {
        self.note("close");
        self.trace.lock().unwrap().findings = evidence.raised.clone();
        self.trace.lock().unwrap().evidence = evidence.clone();
        ending
    }
}

pub(super) fn configured(section: &str) -> Result<config::Agent, String> {
    let text = format!("version: 1\nenvironments: {{sandbox: {{deploy: [{{argv: [./deploy]}}]}}}}\nagent: {section}\n");
    Config::parse(text.as_bytes()).map(|config| config.agent).map_err(|error| error.to_string())
}

pub(super) async fn call(dispatcher: &mut Dispatcher, tool: Tool) -> Reply {
    let arguments = if tool == Tool::RequestApproval { json!({"justification": "safe"}) } else { json!({}) };
    dispatcher.call(tool.name(), &arguments).await
}

pub(super) async fn advance_to(dispatcher: &mut Dispatcher, tool: Tool) {
    while dispatcher.next_tool() != tool {
        let reply = call(dispatcher, dispatcher.next_tool()).await;
        assert!(reply.report.is_some(), "{reply}");
    }
}

/// Each decision as `handler:decision`.
pub(super) fn decisions(evidence: &Evidence, tool: &str) -> Vec<String> {
    let about = evidence.audit.iter().filter(|entry| entry.tool == tool);
    about.map(|entry| format!("{}:{}", entry.handler, entry.decision)).collect()
}

pub(super) fn reason(ending: &Ending) -> Option<Reason> {
    ending.failure.as_ref().map(|failure| failure.reason)
}

/// Gives the same answer to everything, and keeps the questions.
#[derive(Clone)]
pub(super) struct Answering(&'static str, Arc<Mutex<Vec<String>>>);

impl Answering {
    pub(super) fn new(answer: &'static str) -> Self {
        Self(answer, Arc::default())
    }

    pub(super) fn asker(&self) -> Asker {
        Asker::Person(Box::new(self.clone()))
    }

    pub(super) fn questions(&self) -> Vec<String> {
        self.1.lock().unwrap().clone()
    }
}

#[async_trait]
impl Person for Answering {
    async fn answer(&self, question: &str) -> String {
        self.1.lock().unwrap().push(question.into());
        self.0.into()
    }
}

pub(super) fn grant() -> Grant {
    let user = User { login: "rita".into(), id: 2, kind: "User".into() };
    let approvals = vec![Review { state: ReviewState::Approved, user, comment: String::new() }];
    Grant { approvals, ..Grant::default() }
}

fn facts() -> Facts {
    Facts { environment: "sandbox".into(), author: "alice".into(), components: vec!["api".into()], files_changed: 3 }
}

#[async_trait]
impl JobState for Memory {
    fn facts(&self) -> Facts {
        facts()
    }

    async fn close(self: Box<Self>, ending: Ending, evidence: &Evidence) -> Ending {
        self.closed(ending, evidence)
    }
}

#[async_trait]
impl NewPlan for Memory {
    async fn inspect_scope(&mut self) -> Result<(Box<dyn DraftPlan>, Value)> {
        self.note("scope");
        Ok((Box::new(self.clone()), json!({"files": 3})))
    }
}

#[async_trait]
impl DraftPlan for Memory {
    async fn run_gates(&mut self) -> Result<Value> {
        self.note("gates");
        Ok(json!({"tail": self.situation.gate_output}))
    }

    async fn build(&mut self) -> Result<Value> {
        self.note("build");
        Ok(json!({}))
    }

    async fn evaluate_policy(&mut self, _: &Evidence) -> Result<Evaluation> {
        self.note("policy");
        let verdict = self.situation.verdict;
        let ending = (verdict == Verdict::Block).then(|| Reason::PolicyBlocked.because("no").into());
        Ok(Evaluation { verdict, ending, report: json!({"verdict": verdict}) })
    }

    async fn request_approval(&mut self, words: Option<String>, _: &Evidence) -> Result<Digest> {
        self.note("seal");
        self.trace.lock().unwrap().justification = words;
        Ok(Digest::of_plan(b"plan"))
    }
}

#[async_trait]
impl SealedPlan for Memory {
    async fn spend_grant(&mut self) -> Result<(Box<dyn RunningDeploy>, Grant)> {
        if !self.situation.approved {
            return Err(Reason::ApprovalMissing.because("no review"));
        }
        self.note("grant");
        Ok((Box::new(self.clone()), grant()))
    }
}

#[async_trait]
impl RunningDeploy for Memory {
    async fn deploy(&mut self) -> DeployRecord {
        if !self.situation.deploy_takes.is_zero() {
            tokio::time::sleep(self.situation.deploy_takes).await;
        }
        self.note("deploy");
        let failure = (!self.situation.deploys).then(|| Reason::DeployFailed.because("exit 1"));
        DeployRecord { failure, ..DeployRecord::default() }
    }

    async fn verify(&mut self) -> Verification {
        self.note("verify");
        let status = if self.situation.verifies { DimensionStatus::Passed } else { DimensionStatus::Failed };
        let (dimension, detail) = (Dimension::Health, String::new());
        Verification::new(vec![DimensionResult { dimension, status, detail, duration_ms: 0, steps: Vec::new() }])
    }

    async fn roll_back(&mut self) -> RollbackRecord {
        self.note("rollback");
        RollbackRecord { succeeded: true, ..RollbackRecord::default() }
    }
}
