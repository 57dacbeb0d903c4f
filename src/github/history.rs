//! A stretch of commits, and the people who made them.

use std::collections::{HashMap, HashSet};

use crate::evidence::{CommitId, User};

/// A commit, with everyone whom it names.
#[derive(Debug, Clone)]
pub struct AuthoredCommit {
    pub id: CommitId,
    pub parents: Vec<CommitId>,
    /// Its author, committer and co-authors, where GitHub knows the account.
    pub people: Vec<User>,
    /// The co-authors whose address is the older `LOGIN@users.noreply.…`, which has no id.
    pub logins: Vec<String>,
    /// Whether its author's address belongs to no account, so that the commit does not say who wrote it.
    pub is_anonymous: bool,
    /// Whether one of its co-authors has no account. After a squash, the authors of the original commits are co-authors.
    pub(super) has_anonymous_co_author: bool,
    /// The commit's id in the GraphQL API.
    pub(super) node_id: String,
    /// Whether a co-author has an address that does not itself name an account.
    pub(super) has_untraced_address: bool,
}

/// The commits that lead from a base to a head, and the people who made them.
#[derive(Debug, Clone, Default)]
pub struct History {
    /// The merge base that GitHub chose. There can be others only if `has_merges` is set.
    pub merge_base: Option<CommitId>,
    pub behind_by: u64,
    pub has_merges: bool,
    /// The commits that the head has and the base has not.
    pub commits: Vec<CommitId>,
    /// Their authors, co-authors and committers, where GitHub knows the account.
    pub people: Vec<User>,
    /// The co-authors whose address gives their login and not their id.
    pub logins: Vec<String>,
    /// The same commits, each with its parents and its own people.
    pub authored: Vec<AuthoredCommit>,
    /// Whether `commits` and `people` cover every commit.
    pub is_complete: bool,
}

impl History {
    /// Lists the head and its first parents, oldest first. On a branch, those are its merges and direct commits.
    pub fn first_parent_line(&self) -> Vec<&AuthoredCommit> {
        let mut by_id: HashMap<_, _> = self.authored.iter().map(|commit| (&commit.id, commit)).collect();
        let parents: HashSet<_> = self.authored.iter().flat_map(|commit| &commit.parents).collect();
        let head = self.authored.iter().rfind(|commit| !parents.contains(&commit.id));
        let mut line = Vec::from_iter(std::iter::successors(head, |commit| by_id.remove(commit.parents.first()?)));
        line.reverse();
        line
    }

    /// Pairs each commit of the first-parent line with the commits that it was the first to reach, itself included.
    pub fn arrivals(&self) -> Vec<(&AuthoredCommit, Vec<&AuthoredCommit>)> {
        let mut unassigned: HashMap<_, _> = self.authored.iter().map(|commit| (&commit.id, commit)).collect();
        let mut arrivals = Vec::new();
        for tip in self.first_parent_line() {
            let (mut brought, mut waiting) = (Vec::new(), vec![&tip.id]);
            while let Some(id) = waiting.pop() {
                if let Some(commit) = unassigned.remove(id) {
                    waiting.extend(&commit.parents);
                    brought.push(commit);
                }
            }
            arrivals.push((tip, brought));
        }
        arrivals
    }
}

/// A branch's last hundred commits, and every commit since its configuration was added.
#[derive(Clone)]
pub struct AdoptedHistory {
    pub history: History,
    /// The commit that first added the configuration, for each of its names that the branch has ever had.
    pub adopting_commits: Vec<CommitId>,
}
