//! Questions about ancestry, answered only where a shallow history cannot have changed the answer.

use std::collections::HashSet;

use super::{Repo, read_if_present, unreadable};
use crate::evidence::{CommitId, Reason, Result};

/// The merge bases of two commits, unless missing history could change the answer.
pub(super) enum MergeBases {
    Certain(Vec<CommitId>),
    Uncertain,
}

impl MergeBases {
    fn or_explain(self, base: &str, head: &str) -> Result<Vec<CommitId>> {
        let message = match self {
            Self::Certain(found) if !found.is_empty() => return Ok(found),
            Self::Certain(_) => format!("{base} and {head} share no history; branch from the base, or name another"),
            Self::Uncertain => format!(
                "this clone is too shallow to tell where {head} left {base}; run `git fetch --unshallow`, or check out \
                 with `fetch-depth: 0`"
            ),
        };
        Err(Reason::GitFailed.because(message))
    }
}

impl Repo {
    /// Every best common ancestor, with the one that `git diff base...head` uses first.
    pub fn merge_bases(&self, base: &str, head: &str) -> Result<Vec<CommitId>> {
        self.with_history(base, head, |history| history.find_merge_bases(base, head)?.or_explain(base, head))
    }

    /// How many commits `base` has that `head` lacks. It is exact wherever their merge bases are certain.
    pub fn behind_by(&self, base: &str, head: &str) -> Result<u64> {
        self.with_history(base, head, |history| {
            let count = history.git().args(["rev-list", "--count", "--end-of-options", &format!("{head}..{base}")]);
            count.text()?.parse().map_err(|_| unreadable("rev-list"))
        })
    }

    pub(super) fn find_merge_bases(&self, base: &str, head: &str) -> Result<MergeBases> {
        let found = self.git().args(["merge-base", "--all", "--end-of-options", base, head]).answer()?;
        let found: Vec<CommitId> = found
            .iter()
            .flat_map(|text| text.lines())
            .map(CommitId::parse)
            .collect::<Option<_>>()
            .ok_or_else(|| unreadable("merge-base"))?;
        let cut = self.shallow_commits()?;
        if cut.is_empty() {
            return Ok(MergeBases::Certain(found));
        }
        // History hidden behind a commit that only one side reaches could hold a better merge base, or show that one of
        // several is another's ancestor. Behind a commit that both reach, it can do neither.
        let mut pairs = vec![(base, head)];
        pairs.extend(found.windows(2).map(|pair| (&*pair[0], &*pair[1])));
        for (left, right) in pairs {
            let one_sided = self.git().args(["rev-list", "--end-of-options", &format!("{left}...{right}")]).text()?;
            for commit in one_sided.lines().filter(|commit| cut.contains(*commit)) {
                // A first commit is listed as shallow when a fetch happened to stop at it.
                if self.first_parent(commit)?.is_some() {
                    return Ok(MergeBases::Uncertain);
                }
            }
        }
        Ok(MergeBases::Certain(found))
    }

    /// Returns a commit's first parent, which a shallow repository need not have.
    pub fn first_parent(&self, commit: &str) -> Result<Option<CommitId>> {
        let stored = self.read_commit(commit)?;
        Ok(stored.lines().nth(1).and_then(|line| CommitId::parse(line.strip_prefix("parent ")?)))
    }

    /// Returns the commits that a commit's message says it reverts, in the words that git and GitHub write.
    pub fn commits_reverted_by(&self, commit: &str) -> Result<Vec<CommitId>> {
        let stored = self.read_commit(commit)?;
        let named = stored.split("This reverts commit ").skip(1);
        Ok(named
            .filter_map(|rest| CommitId::parse(rest.split(|letter: char| !letter.is_ascii_alphanumeric()).next()?))
            .collect())
    }

    fn shallow_commits(&self) -> Result<HashSet<String>> {
        Ok(read_if_present(&self.common_dir()?.join("shallow"))?.lines().map(str::to_owned).collect())
    }
}
