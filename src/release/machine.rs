//! The state machine. A call out of order has no transition.

use jiff::Timestamp;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::work::{Deploying, Facts, Planning};
use crate::evidence::{
    Decision, DeployRecord, Diagnosis, Ending, Evidence, Failure, Finding, Moment, Outcome, Reason, Result, Verdict,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Transition {
    InspectScope,
    RunGates,
    Build,
    EvaluatePolicy,
    /// With a model's justification, if a model asks.
    RequestApproval(Option<String>),
    ConsumeGrant,
    Deploy,
    Verify,
    RollBack,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the release has no such transition from its present state")]
pub struct OutOfOrder;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum State {
    New,
    Scoped,
    Gated,
    Built,
    Evaluated,
    Sealed,
    Granted,
    Deployed,
    Broken,
    Ended,
}

pub struct Release {
    state: State,
    evidence: Evidence,
    planning: Option<Box<dyn Planning>>,
    /// Without this there is no source of grants, and so no way past `Sealed`.
    deploying: Option<Box<dyn Deploying>>,
    cancel: CancellationToken,
}

impl Release {
    /// A release from its start.
    pub fn plan(planning: Box<dyn Planning>, cancel: CancellationToken) -> Self {
        Self { state: State::New, evidence: Evidence::default(), planning: Some(planning), deploying: None, cancel }
    }

    /// A release resumed at its sealed plan, whose verdict is given.
    pub fn resume(deploying: Box<dyn Deploying>, verdict: Verdict, cancel: CancellationToken) -> Self {
        let evidence = Evidence { verdict: Some(verdict), ..Evidence::default() };
        Self { state: State::Sealed, evidence, planning: None, deploying: Some(deploying), cancel }
    }

    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    pub fn facts(&self) -> Facts {
        let deploying = self.deploying.as_ref().map(|work| work.facts());
        deploying.or_else(|| self.planning.as_ref().map(|work| work.facts())).unwrap_or_default()
    }

    /// The one transition that the present state has.
    pub fn next(&self) -> Option<Transition> {
        Some(match self.state {
            State::New => Transition::InspectScope,
            State::Scoped => Transition::RunGates,
            State::Gated => Transition::Build,
            State::Built => Transition::EvaluatePolicy,
            State::Evaluated => Transition::RequestApproval(None),
            State::Sealed => Transition::ConsumeGrant,
            State::Granted => Transition::Deploy,
            State::Deployed => Transition::Verify,
            State::Broken => Transition::RollBack,
            State::Ended => return None,
        })
    }

    /// Makes a transition, and reports what it found. A stage that fails ends the release; that is no error here.
    pub async fn advance(&mut self, transition: Transition) -> Result<Value, OutOfOrder> {
        if self.next().is_none_or(|next| std::mem::discriminant(&next) != std::mem::discriminant(&transition)) {
            return Err(OutOfOrder);
        }
        let performed = if self.cancel.is_cancelled() { Err(cancelled()) } else { self.perform(transition).await };
        Ok(performed.unwrap_or_else(|failure| {
            self.fail(failure);
            self.summary()
        }))
    }

    /// The release so far, for a driver to read.
    pub fn summary(&self) -> Value {
        let Evidence { verdict, grant, verification, rollback, outcome, failure, .. } = &self.evidence;
        json!({
            "release": self.facts(),
            "verdict": verdict,
            "approver": grant.as_ref().map(|grant| grant.approver()),
            "dimensions_checked": verification.as_ref().map(|verification| verification.checked),
            "rollback": rollback.as_ref().map(|rollback| &rollback.detail),
            "outcome": outcome,
            "failure": failure,
        })
    }

    pub fn record(&mut self, decision: Decision) {
        self.evidence.audit.push(decision);
    }

    pub fn diagnose(&mut self, diagnosis: Diagnosis) {
        self.evidence.diagnosis = Some(diagnosis);
    }

    /// Adds a finding to the plan. False when the plan is already sealed.
    pub fn raise(&mut self, finding: Finding) -> bool {
        let is_open = matches!(self.state, State::New | State::Scoped | State::Gated | State::Built | State::Evaluated);
        self.planning.as_mut().filter(|_| is_open).map(|planning| planning.raise(finding)).is_some()
    }

    /// Does whatever is still owed, however the driver stopped: verification, rollback and the receipt.
    pub async fn finish(mut self, stopped: Option<Failure>) -> Ending {
        while let Some(owed @ (Transition::Verify | Transition::RollBack)) = self.next() {
            let _ = self.advance(owed).await;
        }
        if self.state != State::Ended {
            let unfinished = || Reason::DriverStopped.because("The driver stopped early. Re-run all jobs.");
            self.fail(stopped.unwrap_or_else(unfinished));
        }
        let ending = Ending::new(self.evidence.outcome.unwrap_or(Outcome::Error), self.evidence.failure.clone());
        match (&mut self.deploying, &mut self.planning) {
            (Some(deploying), _) => deploying.close(ending, &self.evidence).await,
            (None, Some(planning)) => planning.close(ending, &self.evidence).await,
            (None, None) => ending,
        }
    }

    async fn perform(&mut self, transition: Transition) -> Result<Value> {
        let absent = || Reason::UsageInvalid.because("This job cannot do that part of a release.");
        let planning = self.planning.as_mut().ok_or_else(absent);
        let deploying = self.deploying.as_mut().ok_or_else(absent);
        let (state, what, report) = match transition {
            Transition::InspectScope => (State::Scoped, "scope inspected", planning?.inspect_scope().await?),
            Transition::RunGates => (State::Gated, "gates ended", planning?.run_gates().await?),
            Transition::Build => (State::Built, "builds ended", planning?.build().await?),
            Transition::EvaluatePolicy => {
                let evaluation = planning?.evaluate_policy().await?;
                self.evidence.verdict = Some(evaluation.verdict);
                if let Some((outcome, failure)) = evaluation.end {
                    self.end(outcome, failure);
                }
                (State::Evaluated, "policy evaluated", evaluation.report)
            }
            Transition::RequestApproval(justification) => {
                self.deploying = planning?.request_approval(justification, &self.evidence).await?;
                if self.deploying.is_none() {
                    self.end(Outcome::AwaitingApproval, None);
                }
                (State::Sealed, "plan sealed", json!({"sealed": true}))
            }
            Transition::ConsumeGrant => {
                let grant = self.evidence.grant.insert(deploying?.consume_grant().await?);
                (State::Granted, "grant spent and lock taken", json!({"approver": grant.approver()}))
            }
            Transition::Deploy => {
                let record = self.evidence.deployment.insert(deploying?.deploy().await);
                self.evidence.failure = record.failure.clone();
                (if record.failure.is_some() { State::Broken } else { State::Deployed }, "deploy ended", json!(record))
            }
            Transition::Verify => {
                let verification = self.evidence.verification.insert(deploying?.verify().await);
                let (failure, report) = (verification.failure(), json!(verification));
                // A verification that was cut short has not passed, whatever it found until then.
                if self.cancel.is_cancelled() {
                    return Err(cancelled());
                }
                match failure {
                    None => self.end(Outcome::Released, None),
                    failure => self.evidence.failure = failure,
                }
                (State::Broken, "verification ended", report)
            }
            Transition::RollBack => {
                let rollback = self.evidence.rollback.insert(deploying?.roll_back().await);
                let (succeeded, report) = (rollback.succeeded, json!(rollback));
                if self.cancel.is_cancelled() {
                    return Err(cancelled());
                }
                self.end(if succeeded { Outcome::RolledBack } else { Outcome::Failed }, self.evidence.failure.clone());
                (State::Ended, "rollback ended", report)
            }
        };
        if self.state != State::Ended {
            self.state = state;
        }
        self.evidence.timeline.push(Moment { at: Timestamp::now(), what: what.into() });
        Ok(report)
    }

    fn fail(&mut self, failure: Failure) {
        if self.state == State::Granted {
            // A record with no step in it tells the ledger that the target was not touched.
            self.evidence.deployment = Some(DeployRecord::default());
        }
        let failure = if self.cancel.is_cancelled() { cancelled() } else { failure };
        let outcome = match failure.reason.outcome() {
            // Only a plan is blocked. The same check failing after the review is a refusal.
            Outcome::Blocked if self.deploying.is_some() => Outcome::Refused,
            outcome => outcome,
        };
        self.end(outcome, Some(failure));
    }

    fn end(&mut self, outcome: Outcome, failure: Option<Failure>) {
        self.state = State::Ended;
        self.evidence.outcome = Some(outcome);
        self.evidence.failure = failure;
    }
}

pub fn cancelled() -> Failure {
    Reason::Cancelled.because("The job was cancelled, or ran out of time. Re-run all jobs to try again.")
}
