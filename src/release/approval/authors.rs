//! Who took part in a change, and so may not approve it.

use crate::config::same_name;
use crate::evidence::User;
use crate::github::{History, WorkflowJob};

/// Everyone whose approval of a change would be self-approval.
pub struct Authors {
    ids: Vec<u64>,
    /// Those whose id may be unknown: whoever started the run, and co-authors who are named by login.
    logins: Vec<String>,
    is_complete: bool,
}

impl Authors {
    /// Gathers the pull request's author, whoever started the run, and the people behind each commit.
    pub fn of(job: &WorkflowJob, history: &History) -> Self {
        let author = job.trigger.pull_request.iter().flat_map(|pull| &pull.user);
        let people = author.chain(&job.trigger.sender).chain(&history.people);
        Self {
            ids: people.map(|user| user.id).chain(job.actor_id).collect(),
            logins: history.logins.iter().chain([&job.actor]).cloned().collect(),
            is_complete: history.is_complete,
        }
    }

    /// Returns the authors of the demo's sample, which no person wrote.
    pub fn nobody() -> Self {
        Self { ids: Vec::new(), logins: Vec::new(), is_complete: true }
    }

    pub fn include(&self, user: &User) -> bool {
        self.ids.contains(&user.id) || self.logins.iter().any(|login| same_name(login, &user.login))
    }

    /// Tells whether GitHub listed every commit, so that anyone who is not included is known not to be an author.
    pub fn are_all_known(&self) -> bool {
        self.is_complete
    }
}
