//! Divides a branch's history into the changes that people made to it.

use std::collections::HashMap;

use jiff::Timestamp;

use super::content::Edit;
use crate::evidence::CommitId;
use crate::github::{AuthoredCommit, History, MergedPull, MergedPulls};
use crate::release::approval::Authors;

/// One merge of a pull request, whichever way it was merged, or one commit that was pushed straight to the branch.
pub(super) struct Landing {
    /// The branch's tip before it. None for the repository's first commit.
    pub(super) before: Option<CommitId>,
    pub(super) after: CommitId,
    pub(super) pull: Option<MergedPull>,
    /// Its commits, with those that a merge commit brought in.
    pub(super) commits: Vec<AuthoredCommit>,
    /// When a [restore](super::restores) last took it out of an environment, if one did.
    pub(super) restored_away_at: Option<Timestamp>,
}

impl Landing {
    /// Lists the landings of a history, oldest first. Each commit belongs to the first that reaches it.
    pub(super) fn all_of(history: &History, merged: &MergedPulls) -> Vec<Self> {
        let pull_of: HashMap<&CommitId, &MergedPull> =
            merged.pulls.iter().flat_map(|pull| pull.commits.iter().map(move |commit| (commit, pull))).collect();
        let number_of = |commit: &AuthoredCommit| pull_of.get(&commit.id).map(|pull| pull.number);
        let mut unassigned: HashMap<_, _> = history.authored.iter().map(|commit| (&commit.id, commit)).collect();

        let line = history.first_parent_line();
        let mut landings = Vec::new();
        for group in line.chunk_by(|left, right| number_of(left).is_some() && number_of(left) == number_of(right)) {
            let (first, last) = (group[0], group[group.len() - 1]);
            let mut commits = Vec::new();
            let mut waiting = vec![&last.id];
            while let Some(id) = waiting.pop() {
                if let Some(commit) = unassigned.remove(id) {
                    waiting.extend(&commit.parents);
                    commits.push(commit.clone());
                }
            }
            landings.push(Self {
                before: first.parents.first().cloned(),
                after: last.id.clone(),
                pull: pull_of.get(&last.id).copied().cloned(),
                commits,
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

    /// Returns the people behind its commits, with the author of its pull request.
    pub(super) fn authors(&self) -> Authors {
        self.authors_with(&self.commits)
    }

    /// Returns the people behind `commits`, with the author of this landing's pull request.
    pub(super) fn authors_with(&self, commits: &[AuthoredCommit]) -> Authors {
        Authors::of_commits(commits).with(self.pull.iter().flat_map(|pull| &pull.author))
    }
}
