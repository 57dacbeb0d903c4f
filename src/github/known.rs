//! The answers that a job keeps, because they cannot change while it runs.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use tokio::sync::OnceCell;

use super::history::AdoptedHistory;
use super::pull_history::{MergedPulls, UnnamedAuthors};
use crate::evidence::{CommitId, Result};
use crate::support::locked;

/// The claims of an OIDC token, by name.
pub type Claims = BTreeMap<String, serde_json::Value>;

/// A file's bytes, or None if its commit has no such path.
pub(super) type FileContent = Option<Vec<u8>>;

/// What a job need not ask GitHub for again.
#[derive(Default)]
pub(super) struct Known {
    /// The files that came with a branch's tip and have not been used yet, by commit and path.
    pub(super) files: Mutex<HashMap<(String, String), FileContent>>,
    /// The workflow files that have been read, by commit and path.
    pub(super) workflow_files: Mutex<HashMap<(String, String), Vec<u8>>>,
    /// Merge bases, by the ids of the base and the head.
    pub(super) merge_bases: Mutex<HashMap<(String, String), CommitId>>,
    /// The histories for releases of a whole branch, by the commit that is released.
    pub(super) adopted_histories: Mutex<HashMap<CommitId, AdoptedHistory>>,
    pub(super) merged_pulls: KnownByHistory<MergedPulls>,
    pub(super) unnamed_authors: KnownByHistory<UnnamedAuthors>,
    pub(super) claims: OnceCell<Result<Option<Claims>>>,
}

/// The answers that a job has had about histories, by branch and commits.
#[derive(Default)]
pub(super) struct KnownByHistory<T>(Mutex<HashMap<(String, Vec<CommitId>), T>>);

impl<T: Clone> KnownByHistory<T> {
    /// Returns the earlier answer about these commits of a branch. If there is none, it awaits `asking` and keeps that one.
    pub(super) async fn get_or_ask(
        &self,
        branch: &str,
        commits: &[CommitId],
        asking: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let question = (branch.to_owned(), commits.to_vec());
        if let Some(known) = locked(&self.0).get(&question) {
            return Ok(known.clone());
        }
        let answer = asking.await?;
        locked(&self.0).insert(question, answer.clone());
        Ok(answer)
    }
}
