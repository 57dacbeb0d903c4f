//! The one source of grants that is not a GitHub review. It is private to the demo, and so to the demo's own sample.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use async_trait::async_trait;
use jiff::Timestamp;
use serde_json::Value;

use crate::agent::Asker;
use crate::evidence::{
    DeployRecord, Ending, EntryRef, Evidence, Finding, Grant, Holder, Plan, Reason, Receipt, Result, Review,
    RollbackRecord, User, Verification, short,
};
use crate::ledger::{Ledger, View};
use crate::release::{Deploying, Evaluation, Facts, Handover, Planner, Planning, receipts};
use crate::repo::Repo;
use crate::report::plan_text;
use crate::stages::deploy::{Candidate, Deployer};
use crate::step::{Logs, Runner};

/// What the second half of the release works with.
pub(super) struct Stage {
    pub(super) repo: Repo,
    pub(super) runner: Runner,
    pub(super) handover: Handover,
    pub(super) ledger: Ledger,
    pub(super) asker: Asker,
    /// `--approve` was given.
    pub(super) is_approved: bool,
    /// Set once the ledger holds it.
    pub(super) receipt: Arc<OnceLock<Receipt>>,
}

/// The action's own planner, which goes straight on to the release where the action would end its job.
pub(super) struct BothJobs {
    pub(super) planner: Planner,
    pub(super) stage: Option<Stage>,
}

#[async_trait]
impl Planning for BothJobs {
    fn facts(&self) -> Facts {
        self.planner.facts()
    }

    fn raise(&mut self, finding: Finding) {
        self.planner.raise(finding);
    }

    async fn inspect_scope(&mut self) -> Result<Value> {
        self.planner.inspect_scope().await
    }

    async fn run_gates(&mut self) -> Result<Value> {
        self.planner.run_gates().await
    }

    async fn build(&mut self) -> Result<Value> {
        self.planner.build().await
    }

    async fn evaluate_policy(&mut self) -> Result<Evaluation> {
        self.planner.evaluate_policy().await
    }

    async fn request_approval(
        &mut self,
        justification: Option<String>,
        evidence: &Evidence,
    ) -> Result<Option<Box<dyn Deploying>>> {
        self.planner.request_approval(justification, evidence).await?;
        let Some((stage, digest)) = self.stage.take().zip(self.planner.digest().map(String::from)) else {
            return Ok(None);
        };
        let plan = stage.handover.plan(&digest)?;
        let view = stage.ledger.view(&plan.subject.environment, Some(&digest)).await?;
        let candidate = Candidate {
            commit: plan.subject.commit.clone(),
            digest: digest.clone(),
            pull_request: None,
            components: plan.component_names(),
            handover: stage.handover.folder().into(),
            builds: plan.builds.clone(),
            is_expired: false,
        };
        let logs = Logs { handover: stage.handover.folder().into(), folder: Handover::RELEASE_LOGS.into() };
        let (runner, repo, environment) = (stage.runner.clone(), stage.repo.clone(), plan.subject.environment.clone());
        let deployer = Deployer::new(runner, repo, environment, plan.target.clone(), candidate, logs);
        Ok(Some(Box::new(Sealed { stage, plan, digest, view, deployer, rejections: Vec::new(), started: None })))
    }

    async fn close(&mut self, ending: Ending, evidence: &Evidence) -> Ending {
        self.planner.close(ending, evidence).await
    }
}

struct Sealed {
    stage: Stage,
    plan: Plan,
    digest: String,
    view: View,
    deployer: Deployer,
    rejections: Vec<Review>,
    /// The entry that spent the grant, and the deadline that it names.
    started: Option<(EntryRef, Instant)>,
}

impl Sealed {
    async fn review(&mut self) -> Result<Review> {
        let console = self.stage.runner.console();
        console.say(&format!("\n{}\n", plan_text(&self.plan, &self.digest)));
        let user = User { login: self.plan.subject.author.clone(), id: 0, kind: "User".into() };
        let review = |state: &str, comment: &str| Review { state: state.into(), user, comment: comment.into() };
        let question = format!("Release {} to {}? [y/N]", short(&self.digest), self.plan.subject.environment);
        let answer = match &self.stage.asker {
            _ if self.stage.is_approved => return Ok(review("approved", "given as --approve")),
            Asker::Person(person) => person.answer(&question).await,
            Asker::Reviewer | Asker::Nobody => {
                return Err(Reason::ApprovalMissing.because(
                    "There is no terminal at which to ask for approval, so nothing was deployed. Run the demo in a \
                     terminal, or add --approve.",
                ));
            }
        };
        if self.stage.runner.cancel().is_cancelled() {
            return Err(crate::release::cancelled());
        }
        if matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
            return Ok(review("approved", "given at the prompt"));
        }
        self.rejections.push(review("rejected", "given at the prompt"));
        Err(Reason::ApprovalRejected.because("You rejected the release, so nothing was deployed."))
    }
}

#[async_trait]
impl Deploying for Sealed {
    fn facts(&self) -> Facts {
        Facts::of(&self.plan.subject, Some(&self.plan))
    }

    async fn consume_grant(&mut self) -> Result<Grant> {
        let grant = Grant { approvals: vec![self.review().await?], oidc_claims: None, workflow_sha: None };
        self.stage.handover.check_files(&self.plan)?;
        self.deployer.prepare().await?;
        let budget = self.deployer.budget();
        let deadline = Timestamp::now().checked_add(budget).unwrap_or(Timestamp::MAX);
        let holder = Holder { job: "demo".into(), job_id: None, deadline };
        let entry = receipts::started(&self.plan, &self.digest, grant.clone(), holder);
        let entry = self.stage.ledger.append(&mut self.view, entry).await?;
        let entry =
            entry.ok_or_else(|| Reason::LedgerUnwritable.because("Something else wrote to the demo's ledger."))?;
        let (approver, sequence) = (grant.approver(), entry.sequence);
        self.stage.runner.console().say(&format!("Approved by {approver}. Ledger entry {sequence} spends the grant."));
        self.started = Some((entry, Instant::now() + budget));
        Ok(grant)
    }

    async fn deploy(&mut self) -> DeployRecord {
        // Without a grant there is no time, and no prepared deployer, for any step.
        self.deployer.deploy(self.started.as_ref().map_or_else(Instant::now, |(_, deadline)| *deadline)).await
    }

    async fn verify(&mut self) -> Verification {
        self.deployer.verify().await
    }

    async fn roll_back(&mut self) -> RollbackRecord {
        self.deployer.roll_back().await
    }

    async fn close(&mut self, ending: Ending, evidence: &Evidence) -> Ending {
        let Stage { runner, ledger, receipt: kept, .. } = &self.stage;
        runner.clean_up().await;
        // One process heard every call, so the evidence already holds the plan's decisions and its sealing.
        let receipt = Receipt {
            started: self.started.take().map(|(entry, _)| entry),
            rejections: self.rejections.clone(),
            audit: evidence.audit.clone(),
            timeline: evidence.timeline.clone(),
            ..receipts::draft(&self.plan.subject, &self.digest, Some(&self.plan), &ending, evidence, "demo")
        };
        let ending = match receipts::commit(ledger, &mut self.view, &receipt).await {
            Ok(_) => {
                kept.get_or_init(|| receipt);
                ending
            }
            Err(failure) => failure.into(),
        };
        Ending { digest: Some(self.digest.clone()), ..ending }
    }
}
