//! What an environment holds of one component.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CommitId, Digest};

/// A component as one verified release left it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Deployed {
    pub content: String,
    pub commit: CommitId,
    pub digest: Digest,
    /// The run whose handover artifact holds the built files.
    pub run_id: u64,
    pub pull_request: Option<u64>,
    pub approver: String,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub at: Timestamp,
}

impl Deployed {
    /// The name under which the documented workflow uploads a plan's handover.
    pub fn artifact_name(digest: &Digest) -> String {
        format!("handover-{}", digest.short())
    }
}
