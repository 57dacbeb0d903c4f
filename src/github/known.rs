//! The answers that a job keeps, because they cannot change while it runs.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use tokio::sync::OnceCell;

use super::pull_history::{KnownByHistory, MergedPulls, UnnamedAuthors};
use crate::evidence::{CommitId, Result};

/// The claims of an OIDC token, by name.
pub type Claims = BTreeMap<String, serde_json::Value>;

/// A file's bytes, or None if its commit has no such path.
pub(super) type FileContent = Option<Vec<u8>>;

/// What a job need not ask GitHub for again.
#[derive(Default)]
pub(super) struct Known {
    /// The files that came with a branch's tip and have not been used yet, by commit and path.
    pub(super) files: Mutex<HashMap<(String, String), FileContent>>,
    /// Merge bases, by the ids of the base and the head.
    pub(super) merge_bases: Mutex<HashMap<(String, String), CommitId>>,
    pub(super) merged_pulls: KnownByHistory<MergedPulls>,
    pub(super) unnamed_authors: KnownByHistory<UnnamedAuthors>,
    pub(super) claims: OnceCell<Result<Option<Claims>>>,
}
