//! Reviews of pull requests, and pull requests as the GraphQL API shows them.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::shapes::{time, user_id};
use super::{Pull, State};

#[derive(Clone)]
pub(super) struct PullReview {
    by: String,
    state: String,
    commit: String,
    at: Timestamp,
}

impl PullReview {
    /// Files an approval under a later head. Other reviews stay where they were made.
    pub(super) fn follow(&mut self, head: &str) {
        if self.state == "APPROVED" {
            self.commit = head.to_owned();
        }
    }
}

impl State {
    pub fn review_pull(&mut self, number: u64, by: &str, state: &str, commit: &str) -> Result<()> {
        let at = self.next_moment();
        let review = PullReview { by: by.to_owned(), state: state.to_owned(), commit: commit.to_owned(), at };
        self.pull_mut(number)?.reviews.push(review);
        Ok(())
    }

    /// A dismissal changes the state of the review itself.
    pub fn dismiss_pull_reviews(&mut self, number: u64) -> Result<()> {
        self.pull_mut(number)?.reviews.iter_mut().for_each(|review| review.state = "DISMISSED".to_owned());
        Ok(())
    }

    pub(super) fn associated_pulls_json(&self, sha: &str, query: &str) -> Value {
        let writers_only = query.contains("writersOnly: true");
        let nodes: Value = self.pulls_with(sha).into_iter().map(|pull| self.pull_node(pull, writers_only)).collect();
        json!({"associatedPullRequests": {"nodes": nodes}})
    }

    fn pull_node(&self, pull: &Pull, writers_only: bool) -> Value {
        // A comment is no opinion, so it does not replace an earlier approval.
        let opinions = pull.reviews.iter().filter(|review| review.state != "COMMENTED");
        let mut latest: BTreeMap<&String, &PullReview> = opinions.map(|review| (&review.by, review)).collect();
        latest.retain(|login, _| !(writers_only && self.readers.contains(login)));
        let reviews = latest.into_values().map(|review| {
            json!({
                "state": review.state, "submittedAt": time(review.at), "commit": {"oid": review.commit},
                "author": actor_node(&review.by),
            })
        });
        let base_changes = pull.base_changed_at.map(|at| json!({"createdAt": time(at)}));
        json!({
            "number": pull.number, "title": pull.title, "createdAt": pull.created_at, "merged": pull.merged,
            "baseRefName": pull.base, "headRefName": pull.branch, "isCrossRepository": pull.fork,
            "repository": {"nameWithOwner": self.full_name}, "author": actor_node(&pull.author),
            "mergedAt": pull.merged_at.map(time),
            "mergeCommit": pull.merged.then(|| json!({"oid": pull.merge_sha})),
            "latestOpinionatedReviews": {"nodes": Vec::from_iter(reviews)},
            "timelineItems": {"nodes": Vec::from_iter(base_changes)},
        })
    }
}

/// GraphQL writes a bot's login without `[bot]`.
fn actor_node(login: &str) -> Value {
    let (kind, name) = login.strip_suffix("[bot]").map_or(("User", login), |name| ("Bot", name));
    json!({"__typename": kind, "login": name, "databaseId": user_id(login)})
}
