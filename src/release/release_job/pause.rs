//! Leaves a running release to the workflow's own steps, with all that `finish` needs to go on.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::closing::{ReceiptNotes, SpentGrant};
use super::handoff::Handoff;
use super::input::ReleaseInput;
use crate::evidence::{
    CommitId, Deployed, Digest, Displaced, Effect, EntryRef, Evidence, HandedRelease, Reason, Result, Review, Shipment,
    StoredTarget, Subject,
};
use crate::stages::deploy::{Assignment, SavedDeploy, StartedDeploy};

/// A deploy whose files are laid out for the workflow, and whose own files are kept for `finish`.
#[derive(Serialize, Deserialize)]
pub(super) struct Pause {
    pub(super) deploy: SavedDeploy,
    /// The names of the kept files.
    pub(super) kept: Vec<String>,
    pub(super) handed: HandedRelease,
    pub(super) since: Timestamp,
}

/// What passes from `begin` to `finish`, and from a first `finish` to the second.
#[derive(Serialize, Deserialize)]
pub struct SavedRelease {
    pub subject: Subject,
    pub digest: Digest,
    pub config_path: String,
    /// The handover folder, from the workspace.
    pub handover: PathBuf,
    /// The commit whose configuration `begin` ran under. A later merge does not change a deploy that has begun.
    pub(super) rules_commit: Option<CommitId>,
    pub(super) started: EntryRef,
    pub(super) before: BTreeMap<String, Deployed>,
    pub(super) effect: Effect,
    pub(super) target: StoredTarget,
    pub(super) displaced: Vec<Displaced>,
    pub(super) unlocked_commit: Option<String>,
    pub(super) rejections: Vec<Review>,
    pub(super) shipment: Option<Shipment>,
    pub(super) evidence: Evidence,
    pub(super) pause: Pause,
}

impl Pause {
    /// Keeps the deploy's files, and then lays out those that the workflow is to deploy.
    pub(super) async fn prepare(deploy: &StartedDeploy, handoff: &Handoff, deploy_id: Option<String>) -> Result<Self> {
        handoff.remove_files().await?;
        let deploy_id = deploy_id.ok_or_else(|| {
            Reason::LedgerInvalid.because(
                "The deploy has no `deploy-id`, because the ledger's branch has no commit. Run `release-sentinel \
                 ledger verify`.",
            )
        })?;
        let (saved, kept) = deploy.save().await?;
        let kept = handoff.keep(kept).await?;
        let Assignment { commit, values } = deploy.lay_out(handoff.files(), handoff.changes_files()).await?;
        let handed = HandedRelease { files: Handoff::FILES_FOLDER.into(), commit, deploy_id, values };
        Ok(Self { deploy: saved, kept, handed, since: Timestamp::now() })
    }

    /// Writes the saved release. Once this has succeeded, the step may end and the workflow's steps may start.
    pub(super) fn save(
        self,
        handoff: &Handoff,
        input: &ReleaseInput,
        notes: &ReceiptNotes,
        spent: &SpentGrant,
        evidence: &Evidence,
    ) -> Result<()> {
        let handover = input.handover.folder();
        handoff.write_state(&SavedRelease {
            subject: input.subject.clone(),
            digest: input.digest.clone(),
            config_path: input.settings.stamp.path.clone(),
            handover: handover.strip_prefix(&handoff.workspace).unwrap_or(handover).into(),
            rules_commit: input.settings.commit.clone(),
            started: spent.started.clone(),
            before: spent.before.clone(),
            effect: spent.effect.clone(),
            target: spent.target.clone(),
            displaced: spent.displaced.clone(),
            unlocked_commit: spent.unlocked_commit.clone(),
            rejections: notes.rejections.clone(),
            shipment: notes.shipment.clone(),
            evidence: evidence.clone(),
            pause: self,
        })
    }
}

impl SavedRelease {
    /// Reads the release that this job has begun. `digest` is the step's input, if it was given one.
    pub fn read(handoff: &Handoff, digest: Option<&Digest>) -> Result<Self> {
        let saved: Self = handoff.read_state()?;
        match digest {
            Some(digest) if *digest != saved.digest => Err(Reason::DeployNotBegun.because(format!(
                "This job has begun release {}, and not {}. Remove the `digest` input from `finish`.",
                saved.digest.short(),
                digest.short()
            ))),
            _ => Ok(saved),
        }
    }
}
