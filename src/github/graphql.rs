//! Questions about commits that only GitHub's GraphQL API answers.

use secrecy::ExposeSecret;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::api::GitHub;
use super::call::Lost;
use crate::evidence::{OrFail, Reason, Result};

/// GitHub takes no more ids than this in one query.
const COMMITS_PER_QUERY: usize = 100;

/// A list, as GraphQL wraps it.
#[derive(Deserialize)]
pub(super) struct Nodes<T> {
    pub(super) nodes: Vec<T>,
}

#[derive(Deserialize)]
struct Answer<T> {
    data: Nodes<T>,
}

/// What to ask about each commit.
pub(super) struct CommitQuery {
    /// The selection from GitHub's type `Commit`.
    pub(super) fields: &'static str,
    /// Completes the sentence "GitHub's GraphQL API did not say".
    pub(super) subject: &'static str,
}

impl GitHub {
    /// Returns one answer for each of these commits, in their order, or None if the server has no GraphQL API.
    pub(super) async fn ask_about_commits<T: DeserializeOwned>(
        &self,
        query: &CommitQuery,
        node_ids: &[&str],
    ) -> Result<Option<Vec<T>>> {
        let url = std::env::var("GITHUB_GRAPHQL_URL").unwrap_or_default();
        if url.is_empty() {
            return Ok(None);
        }
        let mut answers = Vec::new();
        for ids in node_ids.chunks(COMMITS_PER_QUERY) {
            answers.extend(self.transport.retry(|| self.ask_once::<T>(&url, query, ids)).await?);
        }
        Ok(Some(answers))
    }

    /// GraphQL reports an error as a 200 that lacks data, so an answer that is not whole counts as lost.
    async fn ask_once<T: DeserializeOwned>(
        &self,
        url: &str,
        query: &CommitQuery,
        ids: &[&str],
    ) -> Result<Result<Vec<T>, Lost>> {
        let text = format!("query($ids: [ID!]!) {{ nodes(ids: $ids) {{ ... on Commit {{ {} }} }} }}", query.fields);
        let request = self.transport.http.post(url).bearer_auth(self.token().await?.expose_secret());
        let request = request.json(&json!({"query": text, "variables": {"ids": ids}}));
        let answer = async { request.send().await?.error_for_status()?.json::<Answer<T>>().await }.await;
        let context = format!("GitHub's GraphQL API did not say {}. Re-run all jobs. The cause", query.subject);
        Ok(match answer.or_fail(Reason::GithubUnavailable, &context) {
            Ok(answer) if answer.data.nodes.len() == ids.len() => Ok(answer.data.nodes),
            Ok(_) => Err(Lost(Reason::GithubUnavailable.because(format!("{context}: it left commits out")))),
            Err(failure) => Err(Lost(failure)),
        })
    }
}
