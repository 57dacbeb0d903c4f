//! Searches through every branch and tag of a clone, for the commands that answer an auditor.

use super::{Repo, unreadable};
use crate::evidence::{CommitId, Result};

/// A commit that a search found.
pub struct FoundCommit {
    pub id: CommitId,
    pub tree: String,
    /// The author's name, as git has it.
    pub author: String,
    pub subject: String,
}

impl Repo {
    /// Lists the commits that descend from this one. There are none if the clone lacks it.
    pub fn descendants(&self, commit: &CommitId) -> Result<Vec<FoundCommit>> {
        let Ok(commit) = self.resolve(commit) else { return Ok(Vec::new()) };
        self.search(&["--ancestry-path", &format!("^{commit}")])
    }

    /// Lists the commits whose subject says that they merge this pull request, in the words that GitHub proposes.
    pub fn merges_of(&self, pull_request: u64) -> Result<Vec<FoundCommit>> {
        let (merged, squashed) = (format!("Merge pull request #{pull_request} "), format!("(#{pull_request})"));
        let mut found = self.search(&["--fixed-strings", &format!("--grep=#{pull_request}")])?;
        found.retain(|commit| commit.subject.starts_with(&merged) || commit.subject.ends_with(&squashed));
        Ok(found)
    }

    fn search(&self, options: &[&str]) -> Result<Vec<FoundCommit>> {
        let listed = self.git().args(["rev-list", "--all", "--format=%H%x00%T%x00%an%x00%s"]).args(options).output()?;
        let read = |line: &str| {
            let [id, tree, author, subject] = Vec::from_iter(line.splitn(4, '\0')).try_into().ok()?;
            let id = CommitId::parse(id)?;
            Some(FoundCommit { id, tree: tree.into(), author: author.into(), subject: subject.into() })
        };
        // Git puts a line of its own before each commit's.
        let text = String::from_utf8_lossy(&listed);
        let lines = text.lines().filter(|line| !line.starts_with("commit "));
        lines.map(|line| read(line).ok_or_else(|| unreadable("rev-list"))).collect()
    }
}
