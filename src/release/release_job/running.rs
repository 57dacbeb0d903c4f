//! The release job once it has spent its grant.

use std::sync::Arc;

use async_trait::async_trait;

use super::closing::{self, ReceiptNotes, SpentGrant};
use super::input::ReleaseInput;
use super::pause::Pause;
use crate::evidence::{DeployRecord, Ending, Evidence, HandedRelease, Outcome, Reason, RollbackRecord, Verification};
use crate::release::states::{Facts, JobState, RunningDeploy};
use crate::stages::deploy::{StartedDeploy, WorkflowTurn};

/// A release that holds the environment's lock. Only spending a grant makes one, or finishing what spent one.
pub(super) struct RunningRelease {
    pub(super) input: Arc<ReleaseInput>,
    pub(super) notes: ReceiptNotes,
    pub(super) spent: SpentGrant,
    pub(super) deploy: StartedDeploy,
    /// Set once the deploy or its rollback has been left to the workflow's own steps.
    pub(super) pause: Option<Pause>,
    /// What an earlier step of this job gave to the workflow.
    pub(super) handed: Option<HandedRelease>,
}

impl RunningRelease {
    pub(super) fn new(input: Arc<ReleaseInput>, notes: ReceiptNotes, spent: SpentGrant, deploy: StartedDeploy) -> Self {
        Self { input, notes, spent, deploy, pause: None, handed: None }
    }

    /// Lays out the files for the workflow, if a step waits for it. Returns false if that fails, and the step must then
    /// be run again so that it fails too.
    async fn hand_over_if_due(&mut self, deploy_id: Option<String>) -> bool {
        if !self.deploy.waits_for_workflow() {
            return true;
        }
        let prepared = match &self.input.handoff {
            Some(handoff) => Pause::prepare(&self.deploy, handoff, deploy_id).await,
            None => Err(Reason::UsageInvalid.because("only `begin` and `finish` can leave a step to the workflow")),
        };
        match prepared {
            Ok(pause) => self.pause = Some(pause),
            Err(failure) => self.deploy.report(WorkflowTurn::NotGiven(failure.message)),
        }
        self.pause.is_some()
    }
}

#[async_trait]
impl RunningDeploy for RunningRelease {
    async fn deploy(&mut self) -> DeployRecord {
        let record = self.deploy.deploy().await;
        let locked_commit = self.spent.view.commit().map(String::from);
        if self.hand_over_if_due(locked_commit).await { record } else { self.deploy.deploy().await }
    }

    async fn verify(&mut self) -> Verification {
        self.deploy.verify().await
    }

    async fn roll_back(&mut self) -> RollbackRecord {
        let record = self.deploy.roll_back().await;
        if self.hand_over_if_due(self.spent.unlocked_commit.clone()).await {
            record
        } else {
            self.deploy.roll_back().await
        }
    }

    fn waits_for_workflow(&self) -> bool {
        self.pause.is_some()
    }
}

#[async_trait]
impl JobState for RunningRelease {
    fn facts(&self) -> Facts {
        Facts::of(&self.input.subject, self.input.plan.as_ref().ok())
    }

    async fn close(self: Box<Self>, mut ending: Ending, evidence: &Evidence) -> Ending {
        let Self { input, notes, spent, deploy, pause, handed } = *self;
        // Its files are removed while the receipt is on its way.
        drop(deploy);
        let goes_on = matches!(ending.outcome, Outcome::Deploying | Outcome::RollingBack);
        if let (Some(pause), Some(handoff), true) = (pause, &input.handoff, goes_on) {
            let handed = Some(pause.handed.clone());
            match pause.save(handoff, &input, &notes, &spent, evidence) {
                Ok(()) => return Ending { handed, ..closing::pause(&input, &notes, &spent, ending, evidence).await },
                Err(failure) => ending = Ending::new(Outcome::Failed, Some(failure)),
            }
        }
        if let Some(handoff) = &input.handoff {
            handoff.discard();
        }
        let ending = closing::close(&input, &notes, Some(spent), ending, evidence).await;
        Ending { handed: handed.filter(|_| ending.outcome == Outcome::Released), ..ending }
    }
}
