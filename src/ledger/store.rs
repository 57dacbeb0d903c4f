//! What the ledger needs of a git branch.

use async_trait::async_trait;

use crate::evidence::Result;

/// The commit that a ledger's branch points to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tip {
    pub commit: String,
    pub tree: String,
}

/// A git branch that files can be read from and committed to.
#[async_trait]
pub trait Store: Send + Sync {
    /// The branch's name.
    fn branch(&self) -> &str;

    /// None if there is no such branch. The answer may be stale.
    async fn tip(&self) -> Result<Option<Tip>>;

    /// As [`Self::tip`], for a caller that goes on to read these files there. A store may fetch them at the same time.
    async fn tip_for_reading(&self, _paths: &[String]) -> Result<Option<Tip>> {
        self.tip().await
    }

    /// None only if that commit has no such file.
    async fn read(&self, tip: &Tip, path: &str) -> Result<Option<Vec<u8>>>;

    /// Writes `files`, as paths and contents, over the parent's, deletes `removed`, and moves the branch only if it is
    /// still at `parent`. None if it was not, or if the answer was lost.
    async fn commit(
        &self,
        parent: Option<&Tip>,
        files: &[(&str, &str)],
        removed: &[String],
        message: &str,
    ) -> Result<Option<Tip>>;
}
