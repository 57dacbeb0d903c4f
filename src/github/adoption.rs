//! Reads the part of a branch's history that matters to a release with no live commit to start from.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::api::GitHub;
use super::call::encoded;
use super::commits::{Commit, PAGE_SIZE};
use super::history::{AdoptedHistory, AuthoredCommit, History};
use crate::evidence::{CommitId, Result};
use crate::support::locked;

impl GitHub {
    /// Reads the history that leads to `head`. `config_paths` are the names that the configuration may have.
    ///
    /// The answer is kept, since both a release's authors and their earlier approvals need it.
    pub async fn adopted_history(&self, head: &CommitId, config_paths: &[String]) -> Result<AdoptedHistory> {
        if let Some(known) = locked(&self.known.adopted_histories).get(head) {
            return Ok(known.clone());
        }
        let answer = self.ask_for_adopted_history(head, config_paths).await?;
        locked(&self.known.adopted_histories).insert(head.clone(), answer.clone());
        Ok(answer)
    }

    async fn ask_for_adopted_history(&self, head: &CommitId, config_paths: &[String]) -> Result<AdoptedHistory> {
        let recent = self.ancestors(head, PAGE_SIZE).await?;
        let is_whole_branch = has_every_parent(&recent);
        let mut is_complete = !recent.is_empty();
        let mut authored = Vec::from_iter(recent.iter().rev().map(AuthoredCommit::of));
        let mut adopting_commits = Vec::new();
        for path in config_paths {
            let Some(adopting) = self.first_commit_with(head, path).await? else { continue };
            if !is_whole_branch {
                let base = adopting.parents.first().map_or(&adopting.sha, |parent| &parent.sha);
                let since = self.commits_between(base, head).await?.unwrap_or_default();
                is_complete &= since.is_complete;
                authored.splice(..0, [AuthoredCommit::of(&adopting)].into_iter().chain(since.authored));
            }
            adopting_commits.push(adopting.sha);
        }

        let by_id = IndexMap::<_, _>::from_iter(authored.into_iter().map(|commit| (commit.id.clone(), commit)));
        let (commits, authored) = by_id.into_iter().unzip();
        let history = self.add_people(History { commits, authored, is_complete, ..History::default() }).await?;
        Ok(AdoptedHistory { history, adopting_commits })
    }

    /// Returns the oldest commit in the history of `head` that changed a file, and so added it.
    async fn first_commit_with(&self, head: &CommitId, path: &str) -> Result<Option<Commit>> {
        let list = format!("/commits?sha={head}&path={}&", encoded(path));
        Ok(self.pages::<Vec<Commit>>(&list, "contents: read").await?.into_iter().flatten().last())
    }
}

fn has_every_parent(commits: &[Commit]) -> bool {
    let listed: HashSet<&CommitId> = commits.iter().map(|commit| &commit.sha).collect();
    commits.iter().flat_map(|commit| &commit.parents).all(|parent| listed.contains(&parent.sha))
}
