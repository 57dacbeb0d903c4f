//! The workflow's own deploy steps, as a plan binds them and a receipt repeats them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::CommitId;

/// No job runs for longer than five days, even on a self-hosted runner.
pub const MAX_JOB_MINUTES: u32 = 5 * 24 * 60;

/// The steps of one job that stand for an `external` deploy step. release-sentinel does not run them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct WorkflowSteps {
    /// The workflow file, from the repository's root.
    pub path: String,
    /// The hash of that whole file.
    pub sha256: String,
    /// The job's key in that file.
    pub job: String,
    /// The steps between `begin` and `finish`, as YAML.
    pub deploy: String,
    /// The steps between the first `finish` and the second, as YAML. Empty if there is no second.
    pub rollback: String,
    /// How long GitHub lets the job run.
    pub timeout_minutes: u32,
}

/// The release that the workflow's own steps are given to deploy: the outputs of `begin` and `finish`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HandedRelease {
    /// The folder with its approved files, from the workspace.
    pub files: String,
    pub commit: CommitId,
    /// A commit of the ledger's branch that no other deploy or rollback to this target is given.
    pub deploy_id: String,
    /// Its `$(NAME)` values, without those that a step captured.
    pub values: BTreeMap<String, String>,
}
