//! What is known of the pull requests that brought a branch's commits.

use std::collections::HashMap;

use jiff::Timestamp;

use crate::evidence::{CommitId, User};

/// How the commits of a history reached their branch.
#[derive(Debug, Clone, Default)]
pub struct MergedPulls {
    /// Each pull request once, oldest first.
    pub pulls: Vec<MergedPull>,
    /// The commits of the first-parent line that no pull request brought, oldest first.
    pub direct_commits: Vec<CommitId>,
    /// Whether those two cover the whole history.
    pub is_complete: bool,
}

/// The people who opened the pull requests of a branch's commits, or pushed work that names no account. The commits
/// themselves may not mention them.
#[derive(Clone, Default)]
pub struct UnnamedAuthors {
    pub by_commit: HashMap<CommitId, Vec<User>>,
    /// The commits that brought work with no account behind it, and whose pushes GitHub does not show in full.
    pub untraced: Vec<CommitId>,
}

impl UnnamedAuthors {
    pub fn people(&self) -> impl Iterator<Item = &User> {
        self.by_commit.values().flatten()
    }
}

/// A pull request that was merged into the branch.
#[derive(Debug, Clone)]
pub struct MergedPull {
    pub number: u64,
    pub title: String,
    /// None for an account that was deleted.
    pub author: Option<User>,
    pub opened_at: Timestamp,
    pub merged_at: Option<Timestamp>,
    /// The branch that it came from. None for a fork's.
    pub head_branch: Option<String>,
    pub merge_commit: Option<CommitId>,
    /// Its commits on the first-parent line, oldest first. Only a rebase merge leaves several.
    pub commits: Vec<CommitId>,
    /// The approvals that still stand, by people who can write to the repository, against its final base.
    pub approvals: Vec<PullApproval>,
}

/// An approving review of a pull request.
#[derive(Debug, Clone)]
pub struct PullApproval {
    pub user: User,
    /// The commit that GitHub files the review under. It can move that to a later head, which the reviewer never saw.
    pub commit: CommitId,
    pub submitted_at: Timestamp,
}
