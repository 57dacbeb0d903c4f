//! The release job's platform in the demo: one process, one local repository, and a ledger that starts empty.

use std::time::Instant;

use async_trait::async_trait;
use jiff::Timestamp;

use super::platform::{Conclusion, Platform};
use crate::evidence::{ConfigStamp, Digest, EntryRef, Event, Grant, Holder, Plan, Reason, Result};
use crate::ledger::{Ledger, View};
use crate::release::approval::Authors;
use crate::release::approval::clauses::CurrentState;
use crate::release::change::Comparison;
use crate::release::live::PreviousRelease;
use crate::repo::Repo;
use crate::stages::deploy::Candidate;

/// A release job in the process that made its plan.
pub(super) struct OnThisMachine {
    pub(super) repo: Repo,
    pub(super) config: ConfigStamp,
}

#[async_trait]
impl Platform for OnThisMachine {
    fn step_name(&self) -> &'static str {
        "demo"
    }

    fn attempt(&self) -> u64 {
        0
    }

    fn is_hosted(&self) -> bool {
        false
    }

    fn check_made_here(&self, plan: &Plan) -> Result<()> {
        if plan.subject.event == Event::Local {
            return Ok(());
        }
        Err(Reason::PlanForeign.because("The plan was not made on this machine."))
    }

    async fn current_state(&self, plan: &Plan) -> Result<CurrentState> {
        Ok(CurrentState {
            read_at: Timestamp::now(),
            pull_request: None,
            is_branch_intact: self.repo.resolve("HEAD")? == plan.subject.commit,
            config: Some(self.config.clone()),
        })
    }

    async fn compare(&self, plan: &Plan) -> Result<Comparison> {
        Comparison::in_clone(&self.repo, &self.repo.resolve(&plan.subject.branch)?, &plan.subject.commit)
    }

    /// Passes every plan, because [`Self::compare`] reads the base from the repository and not from the plan.
    async fn check_base(&self, _: &Plan, _: &mut Comparison, _: &Ledger, _: &View) -> Result<()> {
        Ok(())
    }

    fn authors(&self, _: &Comparison) -> Authors {
        Authors::nobody()
    }

    async fn fetch_previous(&self, _: &Plan, previous: &[PreviousRelease], _: &Repo) -> Result<Vec<Candidate>> {
        if previous.is_empty() {
            return Ok(Vec::new());
        }
        Err(Reason::EarlierBuildUnavailable
            .because("The built files of earlier releases are not kept on this machine."))
    }

    async fn wait_for_lock(&self, _: &Ledger, _: &mut View, _: &Digest, _: Instant) -> Result<()> {
        Err(Reason::LockTimeout.because("Something else holds the lock in the demo's ledger."))
    }

    fn holder(&self, _: &Grant, deadline: Timestamp) -> Holder {
        Holder { job: self.step_name().into(), job_id: None, deadline }
    }

    fn entry_url(&self, _: &EntryRef) -> Option<String> {
        None
    }

    /// Posts nothing. The command prints the ending itself.
    async fn publish(&self, _: Conclusion<'_>) {}
}
