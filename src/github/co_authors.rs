//! The accounts behind a commit's `Co-authored-by` lines. Whoever asks a coding agent for a change is named only there.

use secrecy::ExposeSecret;
use serde::Deserialize;
use serde_json::json;

use super::api::GitHub;
use super::call::Lost;
use super::commits::Commit;
use crate::evidence::{OrFail, Reason, Result, User};

/// Only the GraphQL API traces a co-author's address to an account.
const QUERY: &str = "query($ids: [ID!]!) { nodes(ids: $ids) { ... on Commit { \
                     authors(first: 100) { totalCount nodes { user { databaseId login } } } } } }";
const COMMITS_PER_QUERY: usize = 100;

/// The co-authors of some commits, as far as their addresses tell.
#[derive(Default)]
pub(super) struct CoAuthors {
    /// Those whose address is GitHub's `ID+LOGIN@users.noreply.…`.
    pub(super) accounts: Vec<User>,
    /// Those whose address is the older `LOGIN@users.noreply.…`.
    pub(super) logins: Vec<String>,
    /// The GraphQL ids of the commits that name any other address.
    pub(super) untraced_commits: Vec<String>,
}

impl CoAuthors {
    pub(super) fn note(&mut self, commit: &Commit) {
        let mut is_traced = true;
        for address in addresses(commit.message()) {
            match address.split_once('@') {
                Some((name, host)) if host.to_lowercase().starts_with("users.noreply.") => self.note_account(name),
                _ => is_traced = false,
            }
        }
        if !is_traced {
            self.untraced_commits.push(commit.node_id.clone());
        }
    }

    fn note_account(&mut self, name: &str) {
        let (id, login) = name.split_once('+').unwrap_or(("", name));
        match id.parse() {
            Ok(id) => self.accounts.push(account(id, login.into())),
            Err(_) => self.logins.push(login.into()),
        }
    }
}

/// Finds the lines anywhere in the message, because a squashed message holds those of each commit in its middle.
fn addresses(message: &str) -> impl Iterator<Item = &str> {
    message.lines().filter_map(|line| {
        let (key, person) = line.split_once(':')?;
        let (_, address) = person.rsplit_once('<')?;
        let (address, _) = address.split_once('>')?;
        key.trim().eq_ignore_ascii_case("co-authored-by").then_some(address.trim())
    })
}

/// Whether an author is a person does not matter, so the account's kind is left empty.
fn account(id: u64, login: String) -> User {
    User { login, id, kind: String::new() }
}

/// The accounts that GitHub has found for the authors and co-authors of some commits.
pub(super) struct TracedAuthors {
    pub(super) accounts: Vec<User>,
    /// Whether every author of every commit was listed.
    pub(super) is_complete: bool,
}

#[derive(Deserialize)]
struct Answer {
    data: Nodes<TracedCommit>,
}

#[derive(Deserialize)]
struct Nodes<T> {
    nodes: Vec<T>,
}

#[derive(Deserialize)]
struct TracedCommit {
    authors: AuthorList,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AuthorList {
    total_count: usize,
    nodes: Vec<Author>,
}

#[derive(Deserialize)]
struct Author {
    user: Option<Account>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Account {
    database_id: u64,
    login: String,
}

impl GitHub {
    /// Asks whose the addresses in these commits are. A server without a GraphQL API knows of no such accounts.
    pub(super) async fn trace_authors(&self, node_ids: &[String]) -> Result<TracedAuthors> {
        let mut traced = TracedAuthors { accounts: Vec::new(), is_complete: true };
        let url = std::env::var("GITHUB_GRAPHQL_URL").unwrap_or_default();
        if url.is_empty() {
            return Ok(traced);
        }
        for ids in node_ids.chunks(COMMITS_PER_QUERY) {
            let commits = self.transport.retry(|| self.ask_for_authors(&url, ids)).await?;
            traced.is_complete &= commits.len() == ids.len();
            for TracedCommit { authors } in commits {
                traced.is_complete &= authors.nodes.len() >= authors.total_count;
                let users = authors.nodes.into_iter().filter_map(|author| author.user);
                traced.accounts.extend(users.map(|user| account(user.database_id, user.login)));
            }
        }
        Ok(traced)
    }

    /// GraphQL reports an error as a 200 that lacks the data, so an answer that does not parse counts as lost.
    async fn ask_for_authors(&self, url: &str, ids: &[String]) -> Result<Result<Vec<TracedCommit>, Lost>> {
        let request = self.transport.http.post(url).bearer_auth(self.token().await?.expose_secret());
        let request = request.json(&json!({"query": QUERY, "variables": {"ids": ids}}));
        let answer = async { request.send().await?.error_for_status()?.json::<Answer>().await }.await;
        let context = "GitHub's GraphQL API did not say who co-authored this change. Re-run all jobs. The cause";
        Ok(answer.map(|answer| answer.data.nodes).or_fail(Reason::GithubUnavailable, context).map_err(Lost))
    }
}

#[cfg(test)]
mod tests {
    use super::addresses;

    #[test]
    fn a_co_author_is_found_however_the_line_is_spelt() {
        let message = "Fix it (#1)\r\n\r\n  co-AUTHORED-by:A <a@x> \r\n* More\n\nCo-authored-by : <B> C < b@x >\n\
                       Reviewed-by: D <d@x>\nCo-authored-by: nobody";
        assert_eq!(Vec::from_iter(addresses(message)), ["a@x", "b@x"]);
    }
}
