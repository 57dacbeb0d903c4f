//! The ledger's branch, through the Git Data API. A ref update that is not forced is the compare-and-swap.

use async_trait::async_trait;
use http::{Method, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::GitHub;
use super::call::{Lost, Reply, encoded, encoded_path};
use super::repository::Object;
use crate::evidence::{Reason, Result};
use crate::ledger::{Store, Tip};

const WRITE: &str = "contents: write";
/// One request to make a tree carries this much content at most. GitHub is reported to time out on a few megabytes.
const MAX_INLINE_BYTES: usize = 2 << 20;

/// Reads and appends to the ledger's branch through the REST API, with no clone.
pub struct GitHubStore {
    github: GitHub,
    branch: String,
}

impl GitHubStore {
    pub fn new(github: GitHub, branch: &str) -> Self {
        Self { github, branch: branch.into() }
    }

    /// Stores a git object and returns its id. This may be repeated, since an object that no ref reaches changes nothing.
    async fn put(&self, kind: &str, object: Value) -> Result<String> {
        let call = self.github.call(Method::POST, &format!("/git/{kind}"), WRITE).body(object);
        let reply = self.github.send(&call).await?;
        if reply.status.is_client_error() {
            return Err(self.unwritable(&reply));
        }
        Ok(reply.json::<Object>()?.sha)
    }

    /// Returns a tree's entry for each file. Those that do not fit in the tree's own request are sent ahead as blobs.
    async fn tree_entries(&self, files: &[(&str, &str)]) -> Result<Vec<Value>> {
        let mut entries = Vec::new();
        let mut inline_bytes = 0;
        for (path, content) in files {
            let mut entry = json!({"path": path, "mode": "100644", "type": "blob"});
            if inline_bytes + content.len() <= MAX_INLINE_BYTES {
                inline_bytes += content.len();
                entry["content"] = (*content).into();
            } else {
                entry["sha"] = self.put("blobs", json!({"content": content, "encoding": "utf-8"})).await?.into();
            }
            entries.push(entry);
        }
        Ok(entries)
    }

    /// Moves the branch from `parent` to `commit`. Returns false if another writer has moved it, perhaps on top of our
    /// commit; the ledger then reads the branch to find out.
    async fn swap(&self, parent: Option<&str>, commit: &str) -> Result<bool> {
        let github = &self.github;
        let call = match parent {
            Some(_) => github
                .call(Method::PATCH, &format!("/git/refs/heads/{}", encoded_path(&self.branch)), WRITE)
                .body(json!({"sha": commit, "force": false})),
            None => github
                .call(Method::POST, "/git/refs", WRITE)
                .body(json!({"ref": format!("refs/heads/{}", self.branch), "sha": commit})),
        };
        let attempt = || async {
            let lost = match github.send_once(&call).await? {
                Ok(reply) if reply.status.is_success() => return Ok(Ok(true)),
                Ok(reply) if is_lost_race(&reply) => return Ok(Ok(false)),
                Ok(reply) if is_unexplained(&reply) => {
                    if parent.is_none() {
                        self.check_name_is_free().await?;
                    }
                    // Only a rule makes it fail on every try.
                    Lost(self.unwritable(&reply))
                }
                Ok(reply) => return Err(self.unwritable(&reply)),
                Err(lost) => lost,
            };
            let tip = github.find_branch(&self.branch).await?;
            Ok(if tip.as_deref() == parent { Err(lost) } else { Ok(tip.as_deref() == Some(commit)) })
        };
        github.transport.retry(attempt).await
    }

    /// Refuses a name that git cannot create, because a branch `a` leaves no room for `a/b` and the other way round.
    async fn check_name_is_free(&self) -> Result<()> {
        #[derive(Deserialize)]
        struct Reference {
            #[serde(rename = "ref")]
            name: String,
        }
        let ours = &self.branch;
        let first_part = ours.split('/').next().unwrap_or(ours);
        let listed = self.github.get(&format!("/git/matching-refs/heads/{}", encoded(first_part)), WRITE).await?;
        let listed: Vec<Reference> = listed.json()?;
        let is_below = |inner: &str, outer: &str| inner.starts_with(&format!("{outer}/"));
        let mut branches = listed.iter().filter_map(|reference| reference.name.strip_prefix("refs/heads/"));
        match branches.find(|other| is_below(ours, other) || is_below(other, ours)) {
            Some(other) => Err(Reason::LedgerUnwritable.because(format!(
                "Git cannot keep the ledger's branch `{ours}` beside the branch `{other}`. Rename that branch, or set \
                 `ledger.branch` to another name."
            ))),
            None => Ok(()),
        }
    }

    fn unwritable(&self, reply: &Reply) -> crate::evidence::Failure {
        Reason::LedgerUnwritable.because(format!(
            "The ledger's branch `{}` does not accept a commit from this job. {}. Let its rules forbid only deletion \
             and force pushes, or pass `app-id` and `app-private-key` for an App that may bypass them.",
            self.branch,
            reply.refusal(Reason::LedgerUnwritable).message.trim_end_matches(['.', '\n'])
        ))
    }
}

/// Tells whether another writer moved the branch first. GitHub gives 409 and 422 both for that and for a branch rule,
/// so only its words tell them apart.
fn is_lost_race(reply: &Reply) -> bool {
    let words = reply.message().to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    let race = ["fast forward", "fast-forward", "already exists", "but expected", "cannot be updated"];
    !says(&["rule", "protected"]) && (reply.status == StatusCode::CONFLICT || says(&race))
}

/// Tells whether GitHub gave the words that it uses alike for a passing fault, a clash of names and a ruleset.
fn is_unexplained(reply: &Reply) -> bool {
    reply.message().to_lowercase().contains("reference update failed")
}

#[async_trait]
impl Store for GitHubStore {
    fn branch(&self) -> &str {
        &self.branch
    }

    async fn tip(&self) -> Result<Option<Tip>> {
        #[derive(Deserialize)]
        struct Branch {
            name: String,
            commit: Commit,
        }
        #[derive(Deserialize)]
        struct Commit {
            sha: String,
            commit: Detail,
        }
        #[derive(Deserialize)]
        struct Detail {
            tree: Object,
        }
        let reply = self.github.get(&format!("/branches/{}", encoded_path(&self.branch)), "contents: read").await?;
        match reply.found::<Branch>()? {
            // GitHub redirects from a branch's old name.
            Some(branch) if branch.name != self.branch => Err(Reason::LedgerInvalid.because(format!(
                "The ledger's branch `{}` was renamed to `{}`. Set `ledger.branch` to the new name.",
                self.branch, branch.name
            ))),
            found => Ok(found.map(|branch| Tip { commit: branch.commit.sha, tree: branch.commit.commit.tree.sha })),
        }
    }

    async fn tip_for_reading(&self, paths: &[String]) -> Result<Option<Tip>> {
        match self.github.read_ahead(&self.branch, paths).await {
            Some(tip) => Ok(Some(Tip { commit: tip.commit.to_string(), tree: tip.tree })),
            None => self.tip().await,
        }
    }

    async fn read(&self, tip: &Tip, path: &str) -> Result<Option<Vec<u8>>> {
        self.github.file(&tip.commit, path).await
    }

    async fn commit(
        &self,
        parent: Option<&Tip>,
        files: &[(&str, &str)],
        removed: &[String],
        message: &str,
    ) -> Result<Option<Tip>> {
        let mut entries = self.tree_entries(files).await?;
        entries.extend(removed.iter().map(|path| json!({"path": path, "mode": "100644", "type": "blob", "sha": null})));
        let mut tree = json!({"tree": entries});
        if let Some(parent) = parent {
            tree["base_tree"] = parent.tree.as_str().into();
        }
        let tree = self.put("trees", tree).await?;
        let parent = parent.map(|tip| tip.commit.as_str());
        // With no author given, GitHub signs the commit.
        let commit =
            self.put("commits", json!({"message": message, "tree": tree, "parents": Vec::from_iter(parent)})).await?;
        Ok(self.swap(parent, &commit).await?.then_some(Tip { commit, tree }))
    }
}
