//! Divides a branch's history into the changes that people made to it.

use std::collections::HashMap;

use jiff::Timestamp;

use super::content::Edit;
use crate::evidence::{CommitId, User};
use crate::github::{AuthoredCommit, History, MergedPull, MergedPulls, UnnamedAuthors};
use crate::release::approval::Authors;

/// One merge of a pull request, whichever way it was merged, or one commit that was pushed straight to the branch.
pub(super) struct Landing {
    /// The branch's tip before it. None for the repository's first commit.
    pub(super) before: Option<CommitId>,
    pub(super) after: CommitId,
    pub(super) pull: Option<MergedPull>,
    /// Its commits, with those that a merge commit brought in.
    pub(super) commits: Vec<AuthoredCommit>,
    /// Whoever opened its pull request, and those who pushed work that names no account.
    unnamed_authors: Vec<User>,
    /// When a [restore](super::restores) last took it out of an environment, if one did.
    pub(super) restored_away_at: Option<Timestamp>,
}

impl Landing {
    /// Lists the landings of a history, oldest first. Each commit belongs to the first that reaches it.
    pub(super) fn all_of(history: &History, merged: &MergedPulls, unnamed: &UnnamedAuthors) -> Vec<Self> {
        let pull_of: HashMap<&CommitId, &MergedPull> =
            merged.pulls.iter().flat_map(|pull| pull.commits.iter().map(move |commit| (commit, pull))).collect();
        let number_of = |commit: &AuthoredCommit| pull_of.get(&commit.id).map(|pull| pull.number);

        let arrivals = history.arrivals();
        let mut landings = Vec::new();
        for group in
            arrivals.chunk_by(|(left, _), (right, _)| number_of(left).is_some() && number_of(left) == number_of(right))
        {
            let (first, last) = (group[0].0, group[group.len() - 1].0);
            landings.push(Self {
                before: first.parents.first().cloned(),
                after: last.id.clone(),
                pull: pull_of.get(&last.id).copied().cloned(),
                commits: group.iter().flat_map(|(_, brought)| brought).copied().cloned().collect(),
                unnamed_authors: group
                    .iter()
                    .filter_map(|(tip, _)| unnamed.by_commit.get(&tip.id))
                    .flatten()
                    .cloned()
                    .collect(),
                restored_away_at: None,
            });
        }
        landings
    }

    pub(super) fn edit(&self) -> Edit {
        Edit { from: self.before.clone(), to: self.after.clone() }
    }

    pub(super) fn pull_number(&self) -> Option<u64> {
        self.pull.as_ref().map(|pull| pull.number)
    }

    /// Returns everyone behind its commits.
    pub(super) fn authors(&self) -> Authors {
        Authors::of_commits(&self.commits).with(&self.unnamed_authors)
    }

    /// Returns the people behind `commits`, with the author of this landing's pull request.
    pub(super) fn authors_with(&self, commits: &[AuthoredCommit]) -> Authors {
        Authors::of_commits(commits).with(self.pull.iter().flat_map(|pull| &pull.author))
    }
}
