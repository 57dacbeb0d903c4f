//! Branches, files, pull requests and commits.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::Method;
use serde::Deserialize;

use super::PullRequest;
use super::api::GitHub;
use super::call::{Lost, Reply, encoded_path};
use super::commits::CommitName;
use super::history::{AuthoredCommit, History};
use crate::evidence::{CommitId, OrFail, Reason, Result, is_git_id};
use crate::support::locked;

const READ: &str = "contents: read";
const MAX_COMMIT_PAGES: u32 = 50;

/// A git object, of which only the id is read.
#[derive(Deserialize)]
pub(super) struct Object {
    pub(super) sha: String,
}

impl GitHub {
    /// Returns a branch's tip. It asks for the full ref, so that a tag of the same name cannot stand in for the branch.
    pub async fn find_branch(&self, branch: &str) -> Result<Option<CommitId>> {
        #[derive(Deserialize)]
        struct Reference {
            object: CommitName,
        }
        let reference: Option<Reference> =
            self.get(&format!("/git/ref/heads/{}", encoded_path(branch)), READ).await?.found()?;
        Ok(reference.map(|reference| reference.object.sha))
    }

    pub async fn branch_tip(&self, branch: &str) -> Result<CommitId> {
        self.find_branch(branch).await?.ok_or_else(|| {
            Reason::GithubUnavailable.because(format!(
                "GitHub shows no branch `{branch}` in {}. If it exists, add `{READ}` to this job's `permissions`.",
                self.repository()
            ))
        })
    }

    /// As [`Self::branch_tip`], for a caller that goes on to read these files there. They come with the same request.
    pub async fn branch_tip_for_reading(&self, branch: &str, paths: &[String]) -> Result<CommitId> {
        match self.read_ahead(branch, paths).await {
            Some(tip) => Ok(tip.commit),
            None => self.branch_tip(branch).await,
        }
    }

    /// Returns a file's content, or `None` when the commit has no such path.
    pub async fn file(&self, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
        #[derive(Deserialize)]
        struct Content {
            sha: String,
            encoding: String,
            content: String,
        }
        if let Some(content) = locked(&self.known.files).remove(&(commit.to_owned(), path.to_owned())) {
            return Ok(content);
        }
        let call = self.call(Method::GET, &format!("/contents/{}?ref={commit}", encoded_path(path)), READ);
        // A replica that has not seen the commit yet also answers 404, and that must not read as "no such file".
        let fresh = |reply: Reply| {
            if reply.status.is_client_error() && reply.message().starts_with("No commit found") {
                return Err(Lost(reply.refusal(Reason::GithubUnavailable)));
            }
            Ok(reply)
        };
        let reply = self.transport.retry(|| async { Ok(self.send_once(&call).await?.and_then(fresh)) }).await?;
        let Some(found) = reply.found::<serde_json::Value>()? else { return Ok(None) };
        let mut file = Content::deserialize(found).map_err(|_| {
            Reason::UsageInvalid.because(format!(
                "`{path}` is not a file. Give the path of a file, and not of a folder or a submodule."
            ))
        })?;
        // Past 1 MB the content is left out.
        if file.encoding != "base64" {
            file = self.get(&format!("/git/blobs/{}", file.sha), READ).await?.json()?;
        }
        let bytes = BASE64_STANDARD.decode(file.content.replace('\n', ""));
        bytes
            .map(Some)
            .or_fail(Reason::GithubUnavailable, format!("GitHub sent `{path}` in a form that cannot be read"))
    }

    /// As [`Self::file`], and keeps the answer. A plan reads its workflow for each `artifact` build, and again to bind it.
    pub async fn workflow_file(&self, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
        let place = (commit.to_owned(), path.to_owned());
        if let Some(known) = locked(&self.known.workflow_files).get(&place) {
            return Ok(Some(known.clone()));
        }
        let content = self.file(commit, path).await?;
        locked(&self.known.workflow_files).extend(content.clone().map(|content| (place, content)));
        Ok(content)
    }

    pub async fn pull_request(&self, number: u64) -> Result<PullRequest> {
        self.get(&format!("/pulls/{number}"), "pull-requests: write").await?.json()
    }

    /// Finds the pull request whose merge into `branch` made this commit.
    pub async fn merged_pull_request(&self, commit: &str, branch: &str) -> Result<Option<PullRequest>> {
        let listed: Vec<PullRequest> =
            self.get(&format!("/commits/{commit}/pulls"), "pull-requests: write").await?.json()?;
        let merged = listed.into_iter().filter(|pull| pull.merged_at.is_some() && pull.base.branch == branch);
        Ok(merged.max_by_key(|pull| pull.merged_at))
    }

    /// Lists the commits that `head` has and `base` has not. Returns `None` when the two share no commit, or GitHub no
    /// longer has one of them.
    ///
    /// This compares the two, because a pull request's own list stops at 250 commits and follows its newest head.
    pub async fn history(&self, base: &str, head: &str) -> Result<Option<History>> {
        let Some(history) = self.commits_between(base, head).await? else { return Ok(None) };
        self.add_people(history).await.map(Some)
    }

    /// As [`Self::history`], without gathering the commits' people.
    pub(super) async fn commits_between(&self, base: &str, head: &str) -> Result<Option<History>> {
        let mut history = History::default();
        for page in 1..=MAX_COMMIT_PAGES {
            let Some(comparison) = self.compare(base, head, &format!("per_page=100&page={page}")).await? else {
                return Ok(None);
            };
            history.merge_base = Some(comparison.merge_base_commit.sha);
            history.behind_by = comparison.behind_by;
            let known = history.commits.len();
            for commit in comparison.commits {
                if !history.commits.contains(&commit.sha) {
                    history.has_merges |= commit.parents.len() > 1;
                    history.authored.push(AuthoredCommit::of(&commit));
                    history.commits.push(commit.sha);
                }
            }
            history.is_complete = history.commits.len() >= comparison.total_commits;
            if history.is_complete || history.commits.len() == known {
                break;
            }
        }
        history.has_merges |= !history.is_complete;
        Ok(Some(history))
    }

    /// Returns the history of one commit alone, for a release with nothing to compare it to.
    pub async fn commit(&self, commit: &str) -> Result<History> {
        let commit = self.read_commit(commit).await?;
        let authored = vec![AuthoredCommit::of(&commit)];
        self.add_people(History { authored, commits: vec![commit.sha], is_complete: true, ..History::default() }).await
    }

    pub(super) async fn add_people(&self, mut history: History) -> Result<History> {
        history.is_complete &= self.trace_co_authors(&mut history.authored).await?;
        history.people = history.authored.iter().flat_map(|commit| commit.people.clone()).collect();
        history.logins = history.authored.iter().flat_map(|commit| commit.logins.clone()).collect();
        Ok(history)
    }

    /// Returns the best common ancestor of two commits, or None if they have none or GitHub no longer has one of them.
    pub async fn merge_base(&self, base: &str, head: &str) -> Result<Option<CommitId>> {
        let pair = (base.to_owned(), head.to_owned());
        if let Some(known) = locked(&self.known.merge_bases).get(&pair) {
            return Ok(Some(known.clone()));
        }
        let found = self.compare(base, head, "per_page=1").await?.map(|comparison| comparison.merge_base_commit.sha);
        // A branch can move, but the ancestry of two commits never changes.
        if let Some(found) = found.as_ref().filter(|_| is_git_id(base) && is_git_id(head)) {
            locked(&self.known.merge_bases).insert(pair, found.clone());
        }
        Ok(found)
    }

    pub async fn is_ancestor(&self, ancestor: &str, commit: &str) -> Result<bool> {
        if ancestor == commit {
            return Ok(true);
        }
        Ok(self.merge_base(ancestor, commit).await?.as_deref() == Some(ancestor))
    }
}
