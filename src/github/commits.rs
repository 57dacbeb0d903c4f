//! Reads and compares commits, also where their diff is so large that GitHub gives up on it.
//!
//! GitHub's answers about one commit and about two include a diff, which we never read. When such an answer fails, the
//! same facts are worked out from the list of a commit's ancestors, which includes none.

use std::collections::{BTreeSet, HashMap, HashSet};

use http::{Method, StatusCode};
use serde::Deserialize;

use super::api::GitHub;
use super::call::{Lost, Reply};
use crate::evidence::{CommitId, Reason, Result, User, short};

const READ: &str = "contents: read";
pub(super) const PAGE_SIZE: usize = 100;
/// Each round reads up to a page of commits on either side.
const MAX_ROUNDS: u32 = 50;

/// A commit, of which only the id is read.
#[derive(Clone, Deserialize)]
pub(super) struct CommitName {
    pub(super) sha: CommitId,
}

/// A commit, with the accounts that GitHub has found for its addresses.
#[derive(Clone, Deserialize)]
pub(super) struct Commit {
    pub(super) sha: CommitId,
    /// The commit's id in the GraphQL API.
    pub(super) node_id: String,
    pub(super) parents: Vec<CommitName>,
    /// The author's account. It is null, or an empty object, for an address that belongs to no account.
    #[serde(default)]
    author: serde_json::Value,
    #[serde(default)]
    committer: serde_json::Value,
    commit: GitCommit,
}

#[derive(Clone, Deserialize)]
struct GitCommit {
    message: String,
}

impl Commit {
    /// Returns the accounts of its author and its committer.
    pub(super) fn people(&self) -> impl Iterator<Item = User> {
        [&self.author, &self.committer].into_iter().filter_map(|person| User::deserialize(person).ok())
    }

    pub(super) fn has_known_author(&self) -> bool {
        User::deserialize(&self.author).is_ok()
    }

    pub(super) fn message(&self) -> &str {
        &self.commit.message
    }
}

/// How a head differs from a base, as GitHub's comparison gives it.
#[derive(Deserialize)]
pub(super) struct Divergence {
    pub(super) merge_base_commit: CommitName,
    pub(super) behind_by: u64,
    pub(super) total_commits: usize,
    /// At least the page that was asked for of the commits that only the head has, oldest first.
    pub(super) commits: Vec<Commit>,
}

impl GitHub {
    pub(super) async fn read_commit(&self, commit: &str) -> Result<Commit> {
        if let Some(reply) = self.get_with_diff(&format!("/commits/{commit}?per_page=1")).await? {
            return reply.json();
        }
        let listed = self.ancestors(commit, 1).await?.into_iter().next();
        listed.ok_or_else(|| {
            Reason::GithubUnavailable.because(format!(
                "GitHub shows no commit {}. If it was force-pushed away, start a new run; otherwise re-run all jobs.",
                short(commit)
            ))
        })
    }

    /// Compares two commits. Returns `None` when they share no commit, or GitHub no longer has one of them.
    pub(super) async fn compare(&self, base: &str, head: &str, paging: &str) -> Result<Option<Divergence>> {
        match self.get_with_diff(&format!("/compare/{base}...{head}?{paging}")).await? {
            Some(reply) => reply.found(),
            None => self.compare_by_ancestors(base, head).await,
        }
    }

    /// Asks for an answer that includes a diff. Returns `None` if the diff may be why none came.
    async fn get_with_diff(&self, path: &str) -> Result<Option<Reply>> {
        let call = self.call(Method::GET, path, READ);
        let attempt = || async {
            Ok(match self.send_once(&call).await? {
                Ok(reply) if reply.status == StatusCode::UNPROCESSABLE_ENTITY => Ok(None),
                // GitHub has spent ten seconds on it, and would do so on every try.
                Err(Lost(failure)) if failure.message.contains("too long to generate") => Ok(None),
                answer => answer.map(Some),
            })
        };
        match self.transport.retry(attempt).await {
            Err(failure) if failure.reason == Reason::GithubUnavailable => Ok(None),
            answer => answer,
        }
    }

    /// Lists a commit and its nearest ancestors. The list is empty if GitHub does not have the commit.
    pub(super) async fn ancestors(&self, commit: &str, count: usize) -> Result<Vec<Commit>> {
        Ok(self.get(&format!("/commits?sha={commit}&per_page={count}"), READ).await?.found()?.unwrap_or_default())
    }

    /// Reads back from both commits until all that is still unread lies in their shared history.
    async fn compare_by_ancestors(&self, base: &str, head: &str) -> Result<Option<Divergence>> {
        let (Some(base), Some(head)) = (CommitId::parse(base), CommitId::parse(head)) else { return Ok(None) };
        let mut graph = Graph::default();
        for _ in 0..MAX_ROUNDS {
            let unread = [graph.unread_of_only(&base, &head), graph.unread_of_only(&head, &base)];
            if unread.iter().all(Option::is_none) {
                return Ok(graph.divergence(&base, &head));
            }
            for commit in unread.into_iter().flatten() {
                let listed = self.ancestors(&commit, PAGE_SIZE).await?;
                if listed.is_empty() {
                    return Ok(None);
                }
                graph.0.extend(listed.into_iter().map(|commit| (commit.sha.clone(), commit)));
            }
        }
        Err(Reason::GithubUnavailable.because(format!(
            "GitHub does not compare commits {} and {}, which are thousands apart. Bring the change up to date \
             with its base, or re-run all jobs.",
            base.short(),
            head.short()
        )))
    }
}

/// The commits that have been read so far. Their parents are known by id, but may not have been read.
#[derive(Default)]
struct Graph(HashMap<CommitId, Commit>);

impl Graph {
    fn parents(&self, commit: &CommitId) -> impl Iterator<Item = &CommitId> + use<'_> {
        self.0.get(commit).into_iter().flat_map(|commit| &commit.parents).map(|parent| &parent.sha)
    }

    /// Returns these commits and all their known ancestors.
    fn reach<'a>(&'a self, tips: impl IntoIterator<Item = &'a CommitId>) -> BTreeSet<&'a CommitId> {
        let mut reached = BTreeSet::new();
        let mut pending = Vec::from_iter(tips);
        while let Some(commit) = pending.pop() {
            if reached.insert(commit) {
                pending.extend(self.parents(commit));
            }
        }
        reached
    }

    /// Finds a commit that has not been read, and that `tip` is known to have and `other` is not.
    fn unread_of_only(&self, tip: &CommitId, other: &CommitId) -> Option<CommitId> {
        let theirs = self.reach([other]);
        self.reach([tip]).into_iter().find(|commit| !theirs.contains(commit) && !self.0.contains_key(*commit)).cloned()
    }

    /// Compares two commits once every commit that only one of them has is read.
    fn divergence(&self, base: &CommitId, head: &CommitId) -> Option<Divergence> {
        let (of_base, of_head) = (self.reach([base]), self.reach([head]));
        let shared: BTreeSet<&CommitId> = of_base.intersection(&of_head).copied().collect();
        let older = self.reach(shared.iter().flat_map(|commit| self.parents(commit)));
        let merge_base = shared.difference(&older).next()?;
        let commits = self.oldest_first(head, &shared);
        Some(Divergence {
            merge_base_commit: CommitName { sha: CommitId::clone(merge_base) },
            behind_by: (of_base.len() - shared.len()) as u64,
            total_commits: commits.len(),
            commits,
        })
    }

    /// Lists `head` and its ancestors outside `shared`, each after its parents.
    fn oldest_first(&self, head: &CommitId, shared: &BTreeSet<&CommitId>) -> Vec<Commit> {
        let mut ordered = Vec::new();
        let mut visited = HashSet::from([head]);
        let mut path = if shared.contains(head) { Vec::new() } else { vec![head] };
        while let Some(&commit) = path.last() {
            match self.parents(commit).find(|parent| !shared.contains(parent) && !visited.contains(parent)) {
                Some(parent) => {
                    visited.insert(parent);
                    path.push(parent);
                }
                None => {
                    ordered.extend(self.0.get(commit).cloned());
                    path.pop();
                }
            }
        }
        ordered
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Reads a graph in which each word is a commit's letter followed by those of its parents.
    fn graph(words: &str) -> Graph {
        let commit = |word: &str| {
            let parents = Vec::from_iter(word.chars().skip(1).map(|parent| json!({"sha": parent})));
            let commit = json!({"sha": word[..1], "node_id": "", "parents": parents, "commit": {"message": ""}});
            (word[..1].into(), serde_json::from_value(commit).unwrap())
        };
        Graph(words.split(' ').map(commit).collect())
    }

    /// Writes a comparison as its merge base, how far the head is behind, and the head's own commits.
    fn compared(graph: &Graph, base: &str, head: &str) -> Option<String> {
        let found = graph.divergence(&base.into(), &head.into())?;
        let commits: String = found.commits.iter().map(|commit| &*commit.sha).collect();
        Some(format!("{} {} {commits}", found.merge_base_commit.sha, found.behind_by))
    }

    #[test]
    fn commits_are_compared_as_git_compares_them() {
        // `a b c d` is the base, which `m` merges into the change `x m y`. `z` is unrelated.
        let graph = graph("a ba cb dc xa mxc ym z");
        assert_eq!(compared(&graph, "d", "x").as_deref(), Some("a 3 x"));
        assert_eq!(compared(&graph, "d", "y").as_deref(), Some("c 1 xmy"));
        assert_eq!(compared(&graph, "b", "d").as_deref(), Some("b 0 cd"));
        assert_eq!(compared(&graph, "d", "b").as_deref(), Some("b 2 "));
        assert_eq!(compared(&graph, "d", "z"), None);
    }

    #[test]
    fn only_what_one_side_has_must_be_read() {
        let unread = |words| graph(words).unread_of_only(&"y".into(), &"d".into());
        assert_eq!(unread("dc ym mxc"), Some("x".into()));
        assert_eq!(unread("dc ym mxc xc"), None);
    }
}
