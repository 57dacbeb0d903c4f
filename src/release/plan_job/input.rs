//! What a plan is made from.

use crate::evidence::{CheckOnly, Subject};
use crate::github::Reviewer;
use crate::ledger::{Ledger, View};
use crate::release::actions::JobContext;
use crate::release::change::Change;
use crate::release::handover::Handover;
use crate::release::restore::RestorePoint;
use crate::release::settings::Settings;
use crate::step::Runner;

/// What every plan needs, wherever it is made.
pub struct PlanInput {
    pub settings: Settings,
    pub subject: Subject,
    pub change: Change,
    pub runner: Runner,
    pub handover: Handover,
    /// Why the plan may not ask for approval, if it may not.
    pub check_only: Option<CheckOnly>,
    /// What the ledger says of the environment. Without it, only the components that the change touches are planned.
    pub view: Option<View>,
}

/// What a plan in GitHub Actions has besides.
pub(super) struct ActionsInput {
    pub(super) context: JobContext,
    pub(super) ledger: Ledger,
    /// The environment's required reviewers. They are read only for a plan that may ask for approval.
    pub(super) reviewers: Vec<Reviewer>,
    pub(super) restore: Option<RestorePoint>,
    /// For a run on a branch: the pull request whose merge made the commit.
    pub(super) merged_pull_request: Option<u64>,
}
