//! Who took part in a change, and so may not approve it.

use std::collections::BTreeSet;

use crate::config::same_name;
use crate::evidence::User;
use crate::github::{AuthoredCommit, History, WorkflowJob};

/// The account that GitHub itself commits as.
const GITHUB_COMMITTER: &str = "web-flow";

/// Everyone whose approval of a change would be self-approval.
pub struct Authors {
    accounts: Vec<User>,
    /// Those whose id may be unknown: whoever started the run, and co-authors who are named by login.
    logins: Vec<String>,
    is_complete: bool,
}

impl Authors {
    /// Gathers the pull request's author, whoever started the run, and the people behind each commit.
    pub fn of(job: &WorkflowJob, history: &History) -> Self {
        let (accounts, logins) = (history.people.clone(), history.logins.clone());
        let author = job.trigger.pull_request.iter().flat_map(|pull| &pull.user);
        Self { accounts, logins, is_complete: history.is_complete }.with(author).with_starter(job)
    }

    /// Returns the authors of the demo's sample, which no person wrote.
    pub fn nobody() -> Self {
        Self { accounts: Vec::new(), logins: Vec::new(), is_complete: true }
    }

    pub(super) fn of_commits<'a>(commits: impl IntoIterator<Item = &'a AuthoredCommit>) -> Self {
        let mut authors = Self::nobody();
        for commit in commits {
            authors.accounts.extend_from_slice(&commit.people);
            authors.logins.extend_from_slice(&commit.logins);
        }
        authors
    }

    pub(super) fn with<'a>(mut self, users: impl IntoIterator<Item = &'a User>) -> Self {
        self.accounts.extend(users.into_iter().cloned());
        self
    }

    pub(super) fn with_login(mut self, login: &str) -> Self {
        self.logins.push(login.into());
        self
    }

    /// Adds whoever started the run.
    pub fn with_starter(self, job: &WorkflowJob) -> Self {
        let actor = job.actor_id.map(|id| User { login: job.actor.clone(), id, kind: String::new() });
        self.with(&job.trigger.sender).with(&actor).with_login(&job.actor)
    }

    pub fn include(&self, user: &User) -> bool {
        self.accounts.iter().any(|account| account.id == user.id)
            || self.logins.iter().any(|login| same_name(login, &user.login))
    }

    /// Returns the logins of the people among them.
    pub fn people(&self) -> BTreeSet<String> {
        let logins = self.accounts.iter().map(|account| &account.login).chain(&self.logins);
        logins.filter(|login| !login.ends_with("[bot]") && *login != GITHUB_COMMITTER).cloned().collect()
    }

    /// Tells whether GitHub listed every commit, so that anyone who is not included is known not to be an author.
    pub fn are_all_known(&self) -> bool {
        self.is_complete
    }
}
