//! What a rollback has done so far. It is plain data, so that it can wait for the workflow's own steps.

use serde::{Deserialize, Serialize};

use super::steps::Progress;
use crate::config::DeployStep;
use crate::evidence::{Capture, Failure, StepRecord, Verification};

/// The work of one rollback, from its first `undo` to its last verification.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct RollbackState {
    /// Set once the `undo` commands have had their turn.
    pub(super) undone: Option<Undone>,
    pub(super) steps: Vec<StepRecord>,
    pub(super) verifications: Vec<Verification>,
    /// Sentences for the receipt.
    pub(super) notes: Vec<String>,
    /// The earlier steps that have run again and passed.
    pub(super) rerun: Vec<DeployStep>,
    /// What those steps captured, in order.
    pub(super) captures: Vec<Capture>,
    /// The position of the earlier release whose steps wait for the workflow, and how far they got.
    pub(super) waiting: Option<(usize, Progress)>,
    /// Whether the workflow has been given an earlier release. It has the steps to deploy only one.
    pub(super) has_asked_workflow: bool,
}

/// What the steps' own `undo` commands achieved.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Undone {
    /// The positions of the steps whose `undo` passed.
    pub(super) steps: Vec<usize>,
    /// The sentence about the first `undo` that did not pass.
    pub(super) failure: Option<String>,
    /// Whether a `once` step was left as it is because of that failure. Nothing else can take such a step back.
    pub(super) left_once_step: bool,
}

impl RollbackState {
    /// Returns the position of the earlier release that the workflow is to deploy, if the rollback waits for that.
    pub(super) fn waiting_release(&self) -> Option<usize> {
        self.waiting.as_ref().map(|(index, _)| *index)
    }

    /// Notes that the earlier releases cannot be unpacked again. Only `undo` commands can still run, and nothing that was
    /// put back can be verified, so none of it counts.
    pub(super) fn lose_earlier_releases(&mut self, cause: &Failure) {
        self.notes.push(format!("The earlier release can no longer be made ready. {cause}"));
        self.waiting = None;
        self.rerun.clear();
    }
}
