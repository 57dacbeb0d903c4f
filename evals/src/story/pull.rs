//! What people do to a pull request.

use super::{Commit, Merge, Run, World};
use crate::github::{Check, Pull, Trigger};

#[derive(Clone)]
pub struct Pr {
    pub(super) world: World,
    pub number: u64,
}

impl Pr {
    pub fn head(&self) -> String {
        self.edit(|pull| pull.head.clone())
    }

    /// Adds a commit, and returns the new head.
    pub fn push(&self, commit: impl Into<Commit>) -> String {
        self.push_onto(&self.head(), commit.into())
    }

    /// Adds a commit that reverts an earlier one, and returns the new head.
    pub fn revert(&self, sha: &str) -> String {
        self.push(self.world.reversal(sha))
    }

    pub fn push_empty_commits(&self, count: usize) {
        let head = (0..count).fold(self.head(), |parent, _| self.world.commit_onto(Some(&parent), Commit::new()));
        self.world.github().set_pull_head(self.number, &head).expect("the head moves");
    }

    /// Replaces every commit by this one, on the base branch's tip.
    pub fn force_push(&self, commit: impl Into<Commit>) -> String {
        let base = self.world.branch(&self.edit(|pull| pull.base.clone()));
        self.push_onto(&base.expect("the base branch exists"), commit.into())
    }

    fn push_onto(&self, parent: &str, mut commit: Commit) -> String {
        commit.author.get_or_insert_with(|| self.edit(|pull| pull.author.clone()));
        let sha = self.world.commit_onto(Some(parent), commit);
        self.world.github().set_pull_head(self.number, &sha).expect("the head moves");
        sha
    }

    /// Merges the base branch in, as the "Update branch" button does.
    pub fn update_branch(&self, by: &str) -> String {
        let (head, base) = self.edit(|pull| (pull.head.clone(), pull.base.clone()));
        let mut github = self.world.github();
        let base = github.resolve(&base).expect("the base branch exists");
        let sha = github.merge_commits(&head, &base, Merge::Commit, by).expect("git merges").expect("no conflict");
        github.set_pull_head(self.number, &sha).expect("the head moves");
        sha
    }

    pub fn retarget(&self, base: &str) {
        self.world.github().retarget_pull(self.number, base).expect("the base changes");
    }

    /// Reviews the present head. `state` is `APPROVED`, `CHANGES_REQUESTED` or `COMMENTED`.
    pub fn review(&self, by: &str, state: &str) {
        self.review_commit(by, state, &self.head());
    }

    /// Reviews from a page that still shows this commit.
    pub fn review_commit(&self, by: &str, state: &str, commit: &str) {
        self.world.github().review_pull(self.number, by, state, commit).expect("the pull request exists");
    }

    pub fn dismiss_reviews(&self) {
        self.world.github().dismiss_pull_reviews(self.number).expect("the pull request exists");
    }

    pub fn close(&self) {
        self.edit(|pull| pull.open = false);
    }

    /// Whether it conflicts with its base branch's present tip. It then cannot be merged or updated.
    pub fn conflicts(&self) -> bool {
        let pull = self.edit(|pull| pull.clone());
        let mut github = self.world.github();
        let base = github.resolve(&pull.base).expect("the base branch exists");
        github.merge_commits(&base, &pull.head, Merge::Commit, &pull.author).expect("git merges").is_none()
    }

    /// Returns the base branch's new tip.
    pub fn merge(&self, how: Merge) -> String {
        self.world.github().merge_pull(self.number, how).expect("the pull request merges")
    }

    /// As [`Self::merge`], by someone who need not be its author.
    pub fn merge_as(&self, by: &str, how: Merge) -> String {
        self.world.github().merge_pull_as(self.number, how, by).expect("the pull request merges")
    }

    pub fn edit<T>(&self, change: impl FnOnce(&mut Pull) -> T) -> T {
        change(self.world.github().pull_mut(self.number).expect("the pull request exists"))
    }

    /// Starts a `pull_request` run on the present head.
    pub fn run(&self) -> Run {
        self.world.start(&Trigger::PullRequest(self.number), None)
    }

    /// Starts a `merge_group` run.
    pub fn enqueue(&self) -> Run {
        self.world.start(&Trigger::MergeGroup(self.number), None)
    }

    /// The bodies of its comments, oldest first.
    pub fn comments(&self) -> Vec<String> {
        let github = self.world.github();
        github
            .comments
            .iter()
            .filter(|comment| comment.pull == self.number)
            .map(|comment| comment.body.clone())
            .collect()
    }

    /// The body of its only comment.
    #[track_caller]
    pub fn comment(&self) -> String {
        let mut comments = self.comments();
        assert_eq!(comments.len(), 1, "expected one comment, found {comments:#?}");
        comments.remove(0)
    }

    /// The checks on its head, oldest first.
    pub fn checks(&self) -> Vec<Check> {
        self.world.checks(&self.head())
    }
}
