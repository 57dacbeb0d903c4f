//! Whose work a release carries.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::CommitId;

/// The pull requests and people behind a release. A plan's copy is for its reviewer; the ledger gets the release job's own.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shipment {
    /// The pull request that is released, or those that the branch has gained since its last release, oldest first.
    pub pull_requests: Vec<ShippedPull>,
    /// How many commits came with no pull request.
    pub other_commits: usize,
    /// For a restore: the pull requests that it takes out of the environment.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub restored_away: Vec<ShippedPull>,
    /// The logins of those who wrote, co-authored or committed what is released, sorted.
    pub authors: Vec<String>,
    /// False if there may be more, as in a branch's first release, or when GitHub did not list everything.
    pub is_complete: bool,
}

/// One pull request of a release.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ShippedPull {
    pub number: u64,
    /// Its author's words, with secrets masked.
    pub title: String,
    /// None for a deleted account.
    pub author: Option<String>,
    /// The commit that its merge made, once it is merged.
    pub merge_commit: Option<CommitId>,
}

impl Shipment {
    /// Tells whether the release carries this pull request.
    pub fn has(&self, number: u64) -> bool {
        self.pull_requests.iter().any(|pull| pull.number == number)
    }
}
