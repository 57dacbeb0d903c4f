//! The commits that a release compares. The plan job and the release job both work them out here.
//!
//! That choice decides the scope, the findings and who counts as an author.

use crate::evidence::{CommitId, Reason, Result};
use crate::github::{GitHub, History};
use crate::repo::{CommitWithParents, Repo};
use crate::stages::scope::Range;
use crate::support::blocking;

/// What lies between the two commits of a comparison.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Span {
    /// A pull request's own change, since it left its base.
    PullRequest,
    /// All that a branch has gained since its last release.
    SinceLive,
    /// A whole branch, because nothing is live.
    WholeBranch,
    /// A whole branch, because it shares no history with what is live. That is no first release.
    ReplacedBranch,
    /// The way back to an earlier release.
    Restore,
}

impl Span {
    /// Tells whether a branch's tip is released, and not a pull request or an earlier release.
    pub(super) fn is_branch(self) -> bool {
        matches!(self, Self::SinceLive | Self::WholeBranch | Self::ReplacedBranch)
    }
}

/// Which commits a release compares, and what lies between them. Their files need not be here yet.
#[derive(Clone)]
pub(super) struct Comparison {
    pub(super) head: CommitId,
    /// The base branch's tip for a pull request, and the live commit for a branch. None if nothing is live.
    pub(super) base: Option<CommitId>,
    pub(super) span: Span,
    pub(super) history: History,
}

/// A comparison whose commits are in a repository, with their files.
#[derive(Clone)]
pub struct Change {
    pub(super) repo: Repo,
    pub(super) range: Range,
    pub(super) span: Span,
    pub(super) history: History,
}

impl Comparison {
    /// Compares a pull request's head with the tip of its base.
    pub(super) async fn of_pull_request(github: &GitHub, base: &CommitId, head: &CommitId) -> Result<Self> {
        let history = github.history(base, head).await?.ok_or_else(|| {
            Reason::GitFailed.because(format!(
                "GitHub finds no common ancestor of commits {} and {}. Rebase the change onto its base.",
                base.short(),
                head.short()
            ))
        })?;
        Ok(Self { head: head.clone(), base: Some(base.clone()), span: Span::PullRequest, history })
    }

    /// Compares a branch with the live commit. If GitHub cannot relate the two, the scope widens to the whole branch.
    pub(super) async fn of_branch(github: &GitHub, live: Option<&CommitId>, head: &CommitId) -> Result<Self> {
        if let Some(live) = live
            && let Some(history) = github.history(live, head).await?
        {
            return Ok(Self { head: head.clone(), base: Some(live.clone()), span: Span::SinceLive, history });
        }
        let span = if live.is_some() { Span::ReplacedBranch } else { Span::WholeBranch };
        Ok(Self { head: head.clone(), base: None, span, history: github.commit(head).await? })
    }

    /// Compares the commit to restore with the live one. A restore brings nobody's new work, so it has no authors.
    pub(super) async fn of_restore(github: &GitHub, live: Option<&CommitId>, restored: &CommitId) -> Result<Self> {
        let base = match live {
            Some(live) => github.history(live, restored).await?.map(|_| live.clone()),
            None => None,
        };
        let history = History { is_complete: true, ..History::default() };
        Ok(Self { head: restored.clone(), base, span: Span::Restore, history })
    }

    /// Compares two commits of a clone that has their history.
    pub(super) fn in_clone(repo: &Repo, base: &CommitId, head: &CommitId) -> Result<Self> {
        let history = History { behind_by: repo.behind_by(base, head)?, is_complete: true, ..History::default() };
        Ok(Self { head: head.clone(), base: Some(base.clone()), span: Span::PullRequest, history })
    }

    /// Fetches the compared commits. History is fetched only when merges leave the merge base in doubt.
    pub(super) async fn fetch(self, repo: Repo) -> Result<Change> {
        blocking(move || {
            let merge_bases = self.merge_bases(&repo)?;
            let mut commits = Vec::from_iter(merge_bases.iter().chain([&self.head]));
            if merge_bases.len() > 1 {
                commits.extend(&self.base);
            }
            repo.fetch(&commits)?;
            Ok(self.into_change(repo, merge_bases))
        })
        .await
    }

    fn merge_bases(&self, repo: &Repo) -> Result<Vec<CommitId>> {
        let Some(base) = &self.base else { return Ok(Vec::new()) };
        match (self.span, &self.history.merge_base) {
            (Span::PullRequest, Some(only)) if !self.history.has_merges => Ok(vec![only.clone()]),
            (Span::PullRequest, _) => repo.merge_bases(base, &self.head),
            // A branch is compared with the live commit itself, since that is what the deploy replaces.
            _ => Ok(vec![base.clone()]),
        }
    }

    fn into_change(self, repo: Repo, merge_bases: Vec<CommitId>) -> Change {
        let range = Range { head: self.head, base: self.base, merge_bases };
        Change { repo, range, span: self.span, history: self.history }
    }
}

impl Change {
    /// Compares a checkout's `HEAD` with a base, as a person names it.
    pub fn of_checkout(repo: Repo, base: &str) -> Result<Self> {
        let [base, head] = repo.resolve_all([base, "HEAD"])?;
        let comparison = Comparison::in_clone(&repo, &base, &head)?;
        let merge_bases = comparison.merge_bases(&repo)?;
        Ok(comparison.into_change(repo, merge_bases))
    }

    /// Returns the commit whose files would be deployed.
    pub fn head(&self) -> &CommitId {
        &self.range.head
    }

    /// Lists the change's commits other than its head, oldest first. This blocks.
    pub(super) fn earlier_commits(&self) -> Result<Vec<CommitWithParents>> {
        let mut commits = match (&self.range.base, self.repo.server()) {
            (None, _) => Vec::new(),
            (Some(base), None) => self.repo.commits_between(base, self.head())?,
            // A job's repository has no history, so GitHub's list is used.
            (Some(_), Some(_)) => (self.history.authored.iter())
                .map(|commit| CommitWithParents { id: commit.id.clone(), parents: commit.parents.clone() })
                .collect(),
        };
        commits.retain(|commit| commit.id != *self.head());
        Ok(commits)
    }

    /// Returns how many commits of its base a pull request lacks. A branch has no base to fall behind.
    pub(super) fn behind_by(&self) -> u64 {
        if self.span == Span::PullRequest { self.history.behind_by } else { 0 }
    }
}
