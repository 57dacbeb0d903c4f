//! What a deploy is made from.

use std::path::PathBuf;

use crate::evidence::{BuildResult, CommitId, Digest};

/// One release's commit and built files, which are ready to be deployed.
#[derive(Debug, Clone)]
pub struct Candidate {
    pub commit: CommitId,
    pub digest: Digest,
    pub pull_request: Option<u64>,
    pub components: Vec<String>,
    /// The folder that holds the builds' archives, which have been checked by hash.
    pub handover: PathBuf,
    pub builds: Vec<BuildResult>,
    /// Whether its built files are gone, so that it can be neither deployed again nor compared with the target's files.
    pub is_expired: bool,
}
