//! Branches, files, pull requests and commits.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::Method;
use serde::Deserialize;

use super::PullRequest;
use super::api::GitHub;
use super::call::{Lost, Reply, encoded_path};
use crate::evidence::{CommitId, OrFail, Reason, Result, User};

const READ: &str = "contents: read";
const MAX_COMMIT_PAGES: u32 = 50;

/// A git object, of which only the id is read.
#[derive(Deserialize)]
pub(super) struct Object {
    pub(super) sha: String,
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
    /// Their authors and committers, where GitHub knows the account.
    pub people: Vec<User>,
    /// Whether `commits` and `people` cover every commit.
    pub is_complete: bool,
}

#[derive(Deserialize)]
struct Comparison {
    merge_base_commit: CommitName,
    behind_by: u64,
    total_commits: usize,
    commits: Vec<Commit>,
}

#[derive(Deserialize)]
struct CommitName {
    sha: CommitId,
}

#[derive(Deserialize)]
struct Commit {
    sha: CommitId,
    parents: Vec<CommitName>,
    /// The author's account. It is null, or an empty object, for an address that belongs to no account.
    #[serde(default)]
    author: serde_json::Value,
    #[serde(default)]
    committer: serde_json::Value,
}

impl Commit {
    fn people(&self) -> impl Iterator<Item = User> {
        [&self.author, &self.committer].into_iter().filter_map(|person| User::deserialize(person).ok())
    }
}

impl GitHub {
    /// Returns a branch's tip. It asks for the full ref, so that a tag of the same name cannot stand in for the branch.
    pub(super) async fn find_branch(&self, branch: &str) -> Result<Option<CommitId>> {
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

    /// Returns a file's content, or `None` when the commit has no such path.
    pub async fn file(&self, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
        #[derive(Deserialize)]
        struct Content {
            sha: String,
            encoding: String,
            content: String,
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
        let mut file = Content::deserialize(found)
            .map_err(|_| Reason::UsageInvalid.because(format!("`{path}` is not a file.")))?;
        // Past 1 MB the content is left out.
        if file.encoding != "base64" {
            file = self.get(&format!("/git/blobs/{}", file.sha), READ).await?.json()?;
        }
        let bytes = BASE64_STANDARD.decode(file.content.replace('\n', ""));
        bytes
            .map(Some)
            .or_fail(Reason::GithubUnavailable, format!("GitHub sent `{path}` in a form that cannot be read"))
    }

    pub async fn pull_request(&self, number: u64) -> Result<PullRequest> {
        self.get(&format!("/pulls/{number}"), "pull-requests: write").await?.json()
    }

    /// Finds the pull request whose merge into `branch` made this commit.
    pub async fn merged_pull_request(&self, commit: &str, branch: &str) -> Result<Option<u64>> {
        #[derive(Deserialize)]
        struct Listed {
            #[serde(flatten)]
            pull: PullRequest,
            merged_at: Option<String>,
        }
        let listed: Vec<Listed> =
            self.get(&format!("/commits/{commit}/pulls"), "pull-requests: write").await?.json()?;
        let merged =
            listed.into_iter().filter(|listed| listed.merged_at.is_some() && listed.pull.base.branch == branch);
        Ok(merged.max_by(|left, right| left.merged_at.cmp(&right.merged_at)).map(|listed| listed.pull.number))
    }

    async fn compare(&self, base: &str, head: &str, paging: &str) -> Result<Option<Comparison>> {
        self.get(&format!("/compare/{base}...{head}?{paging}"), READ).await?.found()
    }

    /// Lists the commits that `head` has and `base` has not. Returns `None` when the two share no commit, or GitHub no
    /// longer has one of them.
    ///
    /// This compares the two, because a pull request's own list stops at 250 commits and follows its newest head.
    pub async fn history(&self, base: &str, head: &str) -> Result<Option<History>> {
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
                    history.people.extend(commit.people());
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
        let commit: Commit = self.get(&format!("/commits/{commit}?per_page=1"), READ).await?.json()?;
        Ok(History {
            people: commit.people().collect(),
            commits: vec![commit.sha],
            is_complete: true,
            ..History::default()
        })
    }

    /// Returns the best common ancestor of two commits, or None if they have none or GitHub no longer has one of them.
    pub async fn merge_base(&self, base: &str, head: &str) -> Result<Option<CommitId>> {
        Ok(self.compare(base, head, "per_page=1").await?.map(|comparison| comparison.merge_base_commit.sha))
    }

    pub async fn is_ancestor(&self, ancestor: &str, commit: &str) -> Result<bool> {
        if ancestor == commit {
            return Ok(true);
        }
        Ok(self.merge_base(ancestor, commit).await?.as_deref() == Some(ancestor))
    }
}
