//! Finds the people behind a branch's commits whom those commits do not name.

use std::collections::HashMap;

use jiff::Timestamp;

use super::api::GitHub;
use super::history::History;
use super::pull_history::UnnamedAuthors;
use super::pushes::Pushes;
use crate::evidence::{CommitId, Result, User};

/// The pull request that brought a commit.
struct Origin {
    opener: Option<User>,
    /// None for a fork's, whose pushes are not on record here.
    head_branch: Option<String>,
    merged_at: Option<Timestamp>,
}

impl GitHub {
    /// Returns who opened each commit's pull request. Where work has no account behind it, it adds who pushed that work.
    ///
    /// The answer is kept, since it can cost a request for each commit, and both the authors and their earlier
    /// approvals need it.
    pub async fn unnamed_authors(&self, history: &History, branch: &str) -> Result<UnnamedAuthors> {
        self.known
            .unnamed_authors
            .get_or_ask(branch, &history.commits, self.ask_for_unnamed_authors(history, branch))
            .await
    }

    async fn ask_for_unnamed_authors(&self, history: &History, branch: &str) -> Result<UnnamedAuthors> {
        let origins = self.origins(history, branch).await?;
        let arrivals = history.arrivals();
        let mut pushes = HashMap::<&str, Pushes>::new();
        let mut authors = UnnamedAuthors::default();
        for (position, (commit, brought)) in arrivals.iter().enumerate() {
            let origin = origins.get(&commit.id);
            let people = authors.by_commit.entry(commit.id.clone()).or_default();
            people.extend(origin.and_then(|origin| origin.opener.clone()));

            let is_anonymous = brought.iter().any(|commit| commit.is_anonymous || commit.has_anonymous_co_author);
            let pushed_to = origin.map_or(Some(branch), |origin| origin.head_branch.as_deref());
            if !is_anonymous {
                continue;
            }
            let Some(pushed_to) = pushed_to else {
                authors.untraced.push(commit.id.clone());
                continue;
            };
            if !pushes.contains_key(pushed_to) {
                pushes.insert(pushed_to, self.pushes(pushed_to).await?);
            }
            let record = &pushes[pushed_to];
            let is_traced = if let Some(origin) = origin {
                let (pushers, are_all) = record.pushers_until(origin.merged_at.unwrap_or(Timestamp::MAX));
                people.extend(pushers);
                are_all
            } else {
                // One push can bring several commits, and is on record under its last.
                let pusher = arrivals[position..].iter().find_map(|(tip, _)| record.pusher_of(&tip.id));
                people.extend(pusher.cloned());
                pusher.is_some()
            };
            if !is_traced {
                authors.untraced.push(commit.id.clone());
            }
        }
        Ok(authors)
    }

    /// Finds the pull request of each commit of the first-parent line that has one.
    ///
    /// Every release of a branch needs them. So without an answer from GraphQL, the REST API is asked for each commit.
    async fn origins(&self, history: &History, branch: &str) -> Result<HashMap<CommitId, Origin>> {
        let mut origins = HashMap::new();
        if let Ok(merged) = self.merged_pulls(history, branch).await
            && (merged.is_complete || !history.is_complete)
        {
            for pull in merged.pulls {
                let origin = || Origin {
                    opener: pull.author.clone(),
                    head_branch: pull.head_branch.clone(),
                    merged_at: pull.merged_at,
                };
                origins.extend(pull.commits.iter().map(|commit| (commit.clone(), origin())));
            }
            return Ok(origins);
        }
        for commit in history.first_parent_line() {
            if let Some(pull) = self.merged_pull_request(&commit.id, branch).await? {
                let head_branch = (!pull.is_from_fork()).then(|| pull.head.branch.clone());
                origins.insert(commit.id.clone(), Origin { opener: pull.user, head_branch, merged_at: pull.merged_at });
            }
        }
        Ok(origins)
    }
}
