//! The accounts behind a commit's `Co-authored-by` lines. Whoever asks a coding agent for a change is named only there.

use serde::Deserialize;

use super::api::GitHub;
use super::commits::Commit;
use super::graphql::NodeQuery;
use super::history::AuthoredCommit;
use crate::evidence::{Result, User};

/// Only the GraphQL API traces a co-author's address to an account.
const QUERY: NodeQuery = NodeQuery {
    kind: "Commit",
    fields: "authors(first: 100) { totalCount nodes { email user { databaseId login } } }",
    subject: "who co-authored this change",
};

impl AuthoredCommit {
    /// Reads a commit's people, as far as their addresses tell.
    pub(super) fn of(commit: &Commit) -> Self {
        let mut authored = Self {
            id: commit.sha.clone(),
            parents: commit.parents.iter().map(|parent| parent.sha.clone()).collect(),
            people: commit.people().collect(),
            logins: Vec::new(),
            is_anonymous: !commit.has_known_author(),
            node_id: commit.node_id.clone(),
            has_anonymous_co_author: false,
            has_untraced_address: false,
        };
        for address in addresses(commit.message()) {
            match address.split_once('@') {
                Some((name, host)) if host.to_lowercase().starts_with("users.noreply.") => authored.note_account(name),
                _ => authored.has_untraced_address = true,
            }
        }
        authored
    }

    fn note_account(&mut self, name: &str) {
        let (id, login) = name.split_once('+').unwrap_or(("", name));
        match id.parse() {
            Ok(id) => self.people.push(account(id, login.into())),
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
    email: Option<String>,
    user: Option<Account>,
}

impl Author {
    /// Tells whether the author has no account, and is no tool with an address like `noreply@example.com`.
    fn is_anonymous_person(&self) -> bool {
        let mailbox = self.email.as_deref().and_then(|email| email.split('@').next()).unwrap_or_default();
        self.user.is_none() && !mailbox.contains("noreply")
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Account {
    database_id: u64,
    login: String,
}

impl GitHub {
    /// Adds the accounts that own the co-authors' other addresses, and tells whether every co-author was listed.
    ///
    /// A server without a GraphQL API knows of no such accounts.
    pub(super) async fn trace_co_authors(&self, commits: &mut [AuthoredCommit]) -> Result<bool> {
        let untraced = Vec::from_iter(commits.iter_mut().filter(|commit| commit.has_untraced_address));
        let node_ids = Vec::from_iter(untraced.iter().map(|commit| commit.node_id.as_str()));
        let answers = self.ask_about_nodes::<TracedCommit>(&QUERY, &node_ids).await?.unwrap_or_default();
        let mut is_complete = true;
        for (commit, TracedCommit { authors }) in untraced.into_iter().zip(answers) {
            is_complete &= authors.nodes.len() >= authors.total_count;
            commit.has_anonymous_co_author = authors.nodes.iter().any(Author::is_anonymous_person);
            let users = authors.nodes.into_iter().filter_map(|author| author.user);
            commit.people.extend(users.map(|user| account(user.database_id, user.login)));
        }
        Ok(is_complete)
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
