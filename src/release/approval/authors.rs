//! Who took part in a change, and so may not approve it.

use crate::config::same_name;
use crate::evidence::User;
use crate::github::{History, WorkflowJob};

/// Everyone whose approval of a change would be self-approval.
pub struct Authors {
    ids: Vec<u64>,
    /// Whoever started the run, by name as well, since not every runner gives the id.
    actor: Option<String>,
    is_complete: bool,
}

impl Authors {
    /// Gathers the pull request's author, whoever started the run, and the people behind each commit.
    pub fn of(job: &WorkflowJob, history: &History) -> Self {
        let author = job.trigger.pull_request.iter().flat_map(|pull| &pull.user);
        let people = author.chain(&job.trigger.sender).chain(&history.people);
        Self {
            ids: people.map(|user| user.id).chain(job.actor_id).collect(),
            actor: Some(job.actor.clone()),
            is_complete: history.is_complete,
        }
    }

    /// Returns the authors of the demo's sample, which no person wrote.
    pub fn nobody() -> Self {
        Self { ids: Vec::new(), actor: None, is_complete: true }
    }

    pub fn include(&self, user: &User) -> bool {
        self.ids.contains(&user.id) || self.actor.as_ref().is_some_and(|actor| same_name(actor, &user.login))
    }

    /// Tells whether GitHub listed every commit, so that anyone who is not included is known not to be an author.
    pub fn are_all_known(&self) -> bool {
        self.is_complete
    }
}
