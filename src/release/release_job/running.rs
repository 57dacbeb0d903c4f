//! The release job once it has spent its grant.

use std::sync::Arc;

use async_trait::async_trait;

use super::closing::{self, ReceiptNotes, SpentGrant};
use super::input::ReleaseInput;
use crate::evidence::{DeployRecord, Ending, Evidence, RollbackRecord, Verification};
use crate::release::states::{Facts, JobState, RunningDeploy};
use crate::stages::deploy::StartedDeploy;

/// A release that holds the environment's lock. Only spending a grant makes one.
pub(super) struct RunningRelease {
    pub(super) input: Arc<ReleaseInput>,
    pub(super) notes: ReceiptNotes,
    pub(super) spent: SpentGrant,
    pub(super) deploy: StartedDeploy,
}

#[async_trait]
impl RunningDeploy for RunningRelease {
    async fn deploy(&mut self) -> DeployRecord {
        self.deploy.deploy().await
    }

    async fn verify(&mut self) -> Verification {
        self.deploy.verify().await
    }

    async fn roll_back(&mut self) -> RollbackRecord {
        self.deploy.roll_back().await
    }
}

#[async_trait]
impl JobState for RunningRelease {
    fn facts(&self) -> Facts {
        Facts::of(&self.input.subject, self.input.plan.as_ref().ok())
    }

    async fn close(self: Box<Self>, ending: Ending, evidence: &Evidence) -> Ending {
        closing::close(&self.input, &self.notes, Some(self.spent), ending, evidence).await
    }
}
