//! Whose work a release takes out of an environment: that of an open pull request, or work that is already merged.

use std::collections::BTreeMap;

use futures::future::try_join_all;

use crate::evidence::{CommitId, Deployed, Digest, Displaced, Finding, Result, Subject, Verdict};
use crate::github::{GitHub, PullRequest};
use crate::ledger::EnvironmentState;
use crate::release::change::{Change, Span};
use crate::stages::scope::{SourceRules, Sources};
use crate::support::blocking;

/// A release that is about to replace what is live.
pub struct Displacement<'a> {
    pub github: &'a GitHub,
    pub subject: &'a Subject,
    pub change: &'a Change,
    pub rules: &'a SourceRules,
    /// The tip of the pull request's base, or of the run's branch, as it is now.
    pub branch_tip: &'a CommitId,
    /// The source of each component that the release deploys.
    pub sources: &'a Sources,
}

/// What a release takes out of an environment.
#[derive(Default)]
pub struct Losses {
    /// The open pull requests that will no longer be live.
    pub displaced: Vec<Displaced>,
    /// A finding for each live release that holds merged work which this one lacks, with that release's digest.
    pub merged_work: Vec<(Digest, Finding)>,
}

/// A live release, and those of its components that get another source.
struct Replaced<'a> {
    release: &'a Deployed,
    components: Vec<&'a String>,
}

impl Displacement<'_> {
    pub async fn read(&self, state: &EnvironmentState) -> Result<Losses> {
        let replaced = self.replaced(state).await?;
        let mut losses = Losses::default();
        for found in try_join_all(Vec::from_iter(replaced.iter().map(|replaced| self.losses(replaced)))).await? {
            losses.displaced.extend(found.displaced);
            losses.merged_work.extend(found.merged_work);
        }
        Ok(losses)
    }

    /// Returns the live releases whose work this one may lack. The usual cases are ruled out without asking GitHub.
    async fn replaced<'a>(&self, state: &'a EnvironmentState) -> Result<Vec<Replaced<'a>>> {
        let history = &self.change.history;
        let is_ancestor =
            |commit: &CommitId| history.commits.contains(commit) || history.merge_base.as_ref() == Some(commit);
        let mut changed = Vec::from_iter(state.all_verified().filter(|(name, live)| {
            self.sources.get(*name).is_some_and(|source| *source != live.release.content)
                && !is_ancestor(&live.release.commit)
        }));
        if let (Span::PullRequest, Some(merge_base)) = (self.change.span, self.change.range.merge_bases.first())
            && !changed.is_empty()
        {
            // A pull request that was squashed into the base is no ancestor, but this change starts from its source.
            let at_merge_base = self.sources_at(merge_base).await?;
            changed.retain(|(name, live)| at_merge_base.get(*name) != Some(&live.release.content));
        }
        let mut by_order = BTreeMap::new();
        for (name, live) in changed {
            let replaced =
                by_order.entry(live.order()).or_insert(Replaced { release: &live.release, components: Vec::new() });
            replaced.components.push(name);
        }
        Ok(by_order.into_values().collect())
    }

    async fn losses(&self, replaced: &Replaced<'_>) -> Result<Losses> {
        let mut losses = Losses::default();
        let pull = match replaced.release.pull_request {
            Some(number) if Some(number) != self.subject.pull_request => Some(self.github.pull_request(number).await?),
            _ => None,
        };
        if let Some(pull) = pull.as_ref().filter(|pull| pull.is_open()) {
            let components = replaced.components.iter().copied().cloned().collect();
            losses.displaced.push(Displaced { pull_request: pull.number, components });
        }
        if !self.has_whole_branch()
            && let Some(merged) = self.merged_commit(replaced.release, pull.as_ref()).await?
        {
            let lost = self.lacking_from_head(&merged, &replaced.components).await?;
            if !lost.is_empty() {
                losses.merged_work.push((replaced.release.digest.clone(), self.finding(&merged, &lost)));
            }
        }
        Ok(losses)
    }

    /// Tells whether the head holds every commit of the branch, so that no merged work can be lost.
    fn has_whole_branch(&self) -> bool {
        match self.change.span {
            Span::PullRequest => {
                self.change.range.base.as_ref() == Some(self.branch_tip) && self.change.behind_by() == 0
            }
            Span::SinceLive | Span::WholeBranch | Span::ReplacedBranch | Span::Restore => {
                // What is live may come from another release branch than the tag's.
                self.subject.tag.is_none() && self.change.head() == self.branch_tip
            }
        }
    }

    /// Returns the newest merged commit whose work a live release holds.
    async fn merged_commit(&self, release: &Deployed, pull: Option<&PullRequest>) -> Result<Option<CommitId>> {
        match pull {
            Some(pull) if pull.merged == Some(true) => {
                Ok(Some(pull.merge_commit_sha.as_ref().unwrap_or(&release.commit).clone()))
            }
            _ if release.pull_request.is_none() => Ok(Some(release.commit.clone())),
            // A pull request that is not merged holds the merged work that it started from.
            _ => self.github.merge_base(self.branch_tip, &release.commit).await,
        }
    }

    /// Returns those of the components that the commit `merged` changed after this release's head had left it.
    async fn lacking_from_head(&self, merged: &CommitId, components: &[&String]) -> Result<Vec<String>> {
        let mut lost: Vec<String> = components.iter().copied().cloned().collect();
        match self.github.merge_base(merged, self.change.head()).await? {
            Some(fork) if fork == *merged => lost.clear(),
            Some(fork) => {
                let at_fork = self.sources_at(&fork).await?;
                let at_merged = self.sources_at(merged).await?;
                lost.retain(|name| {
                    at_merged.get(name) != at_fork.get(name) && at_merged.get(name) != self.sources.get(name)
                });
            }
            // With no history in common, nothing shows that the head has that work.
            None => {}
        }
        Ok(lost)
    }

    async fn sources_at(&self, commit: &CommitId) -> Result<Sources> {
        let (repo, rules, commit) = (self.change.repo.clone(), self.rules.clone(), commit.clone());
        blocking(move || {
            repo.fetch(&[&commit])?;
            rules.sources(&repo, &commit)
        })
        .await
    }

    fn finding(&self, merged: &CommitId, components: &[String]) -> Finding {
        let message = format!(
            "This takes merged work out of the environment. What is live ({}) has the changes up to commit {}, and \
             this release lacks some of them.",
            components.join(", "),
            merged.short()
        );
        let remedy = format!(
            "Unless you mean to remove them, release a commit that is up to date with `{}` instead.",
            self.subject.branch
        );
        Finding::new("removes_merged_work", Verdict::Review, message, remedy)
    }
}
