//! A store that only reads, and whose branch stays at one commit of a clone.

use std::sync::Arc;

use async_trait::async_trait;

use super::git_store::GitStore;
use super::snapshot::Snapshot;
use super::store::{Store, Tip};
use super::view::Ledger;
use crate::evidence::{Reason, Result};

struct FrozenStore {
    files: GitStore,
    commit: String,
}

impl Snapshot {
    /// Returns this commit's ledger, for code that also reads the one on GitHub. Nothing can be appended to it.
    pub fn as_ledger(&self) -> Ledger {
        let store = FrozenStore { files: GitStore::new(self.repo.clone(), &self.commit), commit: self.commit.clone() };
        Ledger::new(Arc::new(store), self.folder())
    }
}

#[async_trait]
impl Store for FrozenStore {
    fn branch(&self) -> &str {
        &self.commit
    }

    async fn tip(&self) -> Result<Option<Tip>> {
        // Git takes a commit wherever it takes a tree.
        Ok(Some(Tip { commit: self.commit.clone(), tree: self.commit.clone() }))
    }

    async fn read(&self, tip: &Tip, path: &str) -> Result<Option<Vec<u8>>> {
        self.files.read(tip, path).await
    }

    async fn commit(&self, _: Option<&Tip>, _: &[(&str, &str)], _: &[String], _: &str) -> Result<Option<Tip>> {
        Err(Reason::LedgerUnwritable.because("a clone's ledger is only read"))
    }
}
