//! What the state machine asks of the world. The plan job can do only the first half, the release job only the second.

use async_trait::async_trait;
use serde::Serialize;
use serde_json::Value;

use crate::evidence::{
    DeployRecord, Ending, Evidence, Failure, Finding, Grant, Outcome, Plan, Result, RollbackRecord, Subject, Verdict,
    Verification,
};

/// What a handler may know about the release when it judges a call.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Facts {
    pub environment: String,
    pub author: String,
    /// Empty until the scope has been inspected.
    pub components: Vec<String>,
    pub files_changed: usize,
}

impl Facts {
    pub fn of(subject: &Subject, plan: Option<&Plan>) -> Self {
        Self {
            environment: subject.environment.clone(),
            author: subject.author.clone(),
            components: plan.map(Plan::component_names).unwrap_or_default(),
            files_changed: plan.map_or(0, |plan| plan.scope.files.len()),
        }
    }
}

pub struct Evaluation {
    pub verdict: Verdict,
    /// Set when the plan cannot go on to ask for approval.
    pub end: Option<(Outcome, Option<Failure>)>,
    pub report: Value,
}

/// Each `Value` is a bounded, masked report for the driver.
#[async_trait]
pub trait Planning: Send {
    fn facts(&self) -> Facts;
    /// Adds a finding for the reviewer, up to the moment the plan is sealed.
    fn raise(&mut self, finding: Finding);
    async fn inspect_scope(&mut self) -> Result<Value>;
    async fn run_gates(&mut self) -> Result<Value>;
    async fn build(&mut self) -> Result<Value>;
    async fn evaluate_policy(&mut self) -> Result<Evaluation>;
    /// Seals the plan and asks for a review. Only the demo, which is both jobs in one, returns a second half.
    async fn request_approval(
        &mut self,
        justification: Option<String>,
        evidence: &Evidence,
    ) -> Result<Option<Box<dyn Deploying>>>;
    /// Seals and reports a plan that ended without asking, and tidies up.
    async fn close(&mut self, ending: Ending, evidence: &Evidence) -> Ending;
}

#[async_trait]
pub trait Deploying: Send {
    fn facts(&self) -> Facts;
    /// Checks the grant and spends it. It returns only once the ledger holds the `started` entry.
    async fn consume_grant(&mut self) -> Result<Grant>;
    async fn deploy(&mut self) -> DeployRecord;
    async fn verify(&mut self) -> Verification;
    async fn roll_back(&mut self) -> RollbackRecord;
    /// Commits the receipt, reports it, and tidies up.
    async fn close(&mut self, ending: Ending, evidence: &Evidence) -> Ending;
}
