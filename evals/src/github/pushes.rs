//! The repository's activity: who pushed which commit to a branch, and when.

use anyhow::Result;
use jiff::Timestamp;
use serde_json::json;

use super::State;
use super::http::{Answer, Request};
use super::shapes::time;

pub(super) struct Push {
    id: u64,
    git_ref: String,
    /// Empty when the push made the branch.
    before: String,
    after: String,
    kind: &'static str,
    actor: Option<String>,
    at: Timestamp,
}

impl State {
    /// Logs a push. Whoever committed the new head is taken to have pushed it.
    pub(crate) fn log_push(&mut self, branch: &str, before: &str, after: &str) -> Result<()> {
        if before == after {
            return Ok(());
        }
        let kind = if before.is_empty() {
            "branch_creation"
        } else if self.divergence(before, after)?.1 > 0 {
            "force_push"
        } else {
            "push"
        };
        let committer = self.commit_data(after)?.committer;
        let push = Push {
            id: self.next_id(),
            git_ref: format!("refs/heads/{branch}"),
            before: before.to_owned(),
            after: after.to_owned(),
            kind,
            actor: self.account_of(&committer.email).map(str::to_owned),
            at: self.next_moment(),
        };
        self.pushes.push(push);
        Ok(())
    }

    /// Says that the latest push was made by this account, whatever its commits claim.
    pub fn set_last_pusher(&mut self, login: &str) {
        if let Some(push) = self.pushes.last_mut() {
            push.actor = Some(login.to_owned());
        }
    }

    pub(super) fn list_activity(&self, request: &Request) -> Answer {
        let wanted = request.param("ref");
        let is_wanted = |push: &&Push| wanted.as_ref().is_none_or(|wanted| *wanted == push.git_ref);
        let newest_first: Vec<&Push> = self.pushes.iter().rev().filter(is_wanted).collect();
        let activity = |push: &&Push| {
            json!({
                "id": push.id, "node_id": format!("RA_{}", push.id), "ref": push.git_ref, "timestamp": time(push.at),
                "before": format!("{:0>40}", push.before), "after": push.after, "activity_type": push.kind,
                "actor": push.actor.as_ref().map(|login| self.user_json(login)),
            })
        };
        request.page(&self.urls.server, &newest_first, |page| Ok(page.iter().map(activity).collect()))
    }
}
