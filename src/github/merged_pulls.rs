//! Asks GitHub for the pull requests that brought a branch's commits, with their reviews.

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Deserialize;

use super::api::GitHub;
use super::graphql::{NodeQuery, Nodes};
use super::history::History;
use super::pull_history::{MergedPull, MergedPulls, PullApproval};
use crate::config::same_name;
use crate::evidence::{CommitId, Result, User};

/// A review that this leaves out is not counted, which only makes an approval harder to get.
const QUERY: NodeQuery = NodeQuery {
    kind: "Commit",
    fields: "associatedPullRequests(first: 5) { nodes { \
               number title createdAt merged mergedAt baseRefName headRefName isCrossRepository \
               repository { nameWithOwner } mergeCommit { oid } \
               author { __typename login ... on User { databaseId } ... on Bot { databaseId } } \
               latestOpinionatedReviews(first: 20, writersOnly: true) { nodes { \
                 state submittedAt commit { oid } author { __typename login ... on User { databaseId } } } } \
               timelineItems(last: 1, itemTypes: [BASE_REF_CHANGED_EVENT, BASE_REF_FORCE_PUSHED_EVENT]) { nodes { \
                 ... on BaseRefChangedEvent { createdAt } ... on BaseRefForcePushedEvent { createdAt } } } } }",
    subject: "which pull requests brought these commits",
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CommitAnswer {
    associated_pull_requests: Nodes<PullAnswer>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PullAnswer {
    number: u64,
    title: String,
    created_at: Timestamp,
    merged: bool,
    merged_at: Option<Timestamp>,
    base_ref_name: String,
    head_ref_name: String,
    is_cross_repository: bool,
    repository: RepositoryName,
    merge_commit: Option<GitObject>,
    author: Option<Actor>,
    latest_opinionated_reviews: Nodes<ReviewAnswer>,
    /// The latest change of its base, if there was one.
    timeline_items: Nodes<BaseChange>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RepositoryName {
    name_with_owner: String,
}

#[derive(Deserialize)]
struct GitObject {
    oid: CommitId,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Actor {
    #[serde(rename = "__typename")]
    kind: String,
    login: String,
    database_id: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ReviewAnswer {
    state: String,
    submitted_at: Option<Timestamp>,
    commit: Option<GitObject>,
    author: Option<Actor>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BaseChange {
    created_at: Timestamp,
}

impl Actor {
    /// Describes the account as the REST API does, where a bot's login ends in `[bot]`.
    fn into_user(self) -> Option<User> {
        let login = if self.kind == "Bot" { format!("{}[bot]", self.login) } else { self.login };
        Some(User { login, id: self.database_id?, kind: self.kind })
    }
}

impl ReviewAnswer {
    fn into_approval(self) -> Option<PullApproval> {
        let user = self.author?.into_user()?;
        if self.state != "APPROVED" || user.kind != "User" {
            return None;
        }
        Some(PullApproval { user, commit: self.commit?.oid, submitted_at: self.submitted_at? })
    }
}

impl From<PullAnswer> for MergedPull {
    fn from(pull: PullAnswer) -> Self {
        // A review from before a change of base was of another diff, though the head is the same.
        let base_changed_at = pull.timeline_items.nodes.last().map(|change| change.created_at);
        let approvals = pull.latest_opinionated_reviews.nodes.into_iter().filter_map(ReviewAnswer::into_approval);
        Self {
            number: pull.number,
            title: pull.title,
            author: pull.author.and_then(Actor::into_user),
            opened_at: pull.created_at,
            merged_at: pull.merged_at,
            head_branch: (!pull.is_cross_repository).then_some(pull.head_ref_name),
            merge_commit: pull.merge_commit.map(|commit| commit.oid),
            commits: Vec::new(),
            approvals: approvals.filter(|it| base_changed_at.is_none_or(|changed| changed < it.submitted_at)).collect(),
        }
    }
}

impl GitHub {
    /// Finds the pull requests whose merges into `branch` made a history, with one request for each 100 commits.
    ///
    /// The answer is kept, since a release's authors, its earlier approvals and its shipment all need it.
    pub async fn merged_pulls(&self, history: &History, branch: &str) -> Result<MergedPulls> {
        self.known.merged_pulls.get_or_ask(branch, &history.commits, self.ask_for_merged_pulls(history, branch)).await
    }

    async fn ask_for_merged_pulls(&self, history: &History, branch: &str) -> Result<MergedPulls> {
        let line = history.first_parent_line();
        let node_ids = Vec::from_iter(line.iter().map(|commit| commit.node_id.as_str()));
        let Some(answers) = self.ask_about_nodes::<CommitAnswer>(&QUERY, &node_ids).await? else {
            return Ok(MergedPulls::default());
        };

        let mut pulls = IndexMap::<u64, MergedPull>::new();
        let mut direct_commits = Vec::new();
        for (commit, answer) in line.iter().zip(answers) {
            let merged_here = answer.associated_pull_requests.nodes.into_iter().filter(|pull| {
                pull.merged
                    && pull.base_ref_name == branch
                    && same_name(&pull.repository.name_with_owner, self.repository())
            });
            // A commit can belong to several, and the one whose merge made it comes first.
            let made_it = |pull: &MergedPull| pull.merge_commit.as_ref() == Some(&commit.id);
            match merged_here.map(MergedPull::from).max_by_key(made_it) {
                Some(pull) => pulls.entry(pull.number).or_insert(pull).commits.push(commit.id.clone()),
                None => direct_commits.push(commit.id.clone()),
            }
        }
        Ok(MergedPulls { pulls: pulls.into_values().collect(), direct_commits, is_complete: history.is_complete })
    }
}
