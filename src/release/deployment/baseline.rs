//! What a plan says it is compared with. That choice decides the scope and the authors, so it is not taken on trust.

use crate::evidence::{Deployed, Failure, Intent, Plan, Reason, Result};
use crate::github::History;
use crate::ledger::{Ledger, View};
use crate::release::reuse::Source;
use crate::release::survey::Span;
use crate::release::{Basis, Site, earlier};
use crate::repo::Repo;

pub(super) struct Baseline {
    /// None for a branch of which nothing was live.
    base: Option<String>,
    span: Span,
    pub(super) history: History,
}

impl Baseline {
    pub(super) async fn read(site: &Site, plan: &Plan) -> Result<Self> {
        let (base, head) = (Some(plan.base_commit.clone()).filter(|base| !base.is_empty()), &plan.subject.commit);
        if !site.is_branch_run() {
            return Ok(Self { base, span: Span::Change, history: site.change_history(&plan.base_commit, head).await? });
        }
        let is_restore = matches!(plan.intent, Intent::Restore { .. });
        let (base, history) = site.branch_history(base, head, is_restore).await?;
        Ok(Self { span: Span::of_branch(is_restore, base.is_some()), base, history })
    }

    pub(super) async fn check(
        &mut self,
        site: &Site,
        plan: &Plan,
        base_tip: &str,
        (ledger, view): (&Ledger, &View),
    ) -> Result<()> {
        let (github, live) = (&site.github, view.state.last_verified());
        match (&site.job.trigger.pull_request, &self.base) {
            // An older base than the event's would hide the revert of whatever was merged in between.
            (Some(pull), _) => {
                let seen = &pull.base.sha;
                if !github.is_ancestor(seen, &plan.base_commit).await? && github.is_ancestor(seen, base_tip).await? {
                    return Err(mismatch("a commit that is older than the pull request's base"));
                }
            }
            (None, Some(commit)) => {
                let is_base = |release: &&Deployed| release.commit == *commit;
                if live.values().any(|release| is_base(&release)) {
                    return Ok(());
                }
                // Another release may have replaced it during the wait.
                let Some(release) = plan.replaces.values().find(is_base) else { return Err(never_released()) };
                match Source::restore(ledger, view, &plan.subject.environment, &release.digest).await {
                    Ok(source) if source.commit == *commit => {}
                    Err(failure) if failure.reason != Reason::RestoreInvalid => return Err(failure),
                    _ => return Err(never_released()),
                }
            }
            // The lenience of a first release ends once there has been one.
            (None, None) if self.span == Span::Everything => {
                let Some(live) = earlier::latest_commit(&live) else { return Ok(()) };
                if let Some(since) = github.history(&live, &plan.subject.commit).await? {
                    self.span = Span::SinceLive;
                    self.history.people.extend(since.people);
                    self.history.is_complete &= since.is_complete;
                }
            }
            (None, None) => {}
        }
        Ok(())
    }

    pub(super) async fn fetch(&self, site: &Site, repo: Repo, plan: &Plan) -> Result<Basis> {
        match site.is_branch_run() {
            true => Basis::of_branch(repo, self.base.clone(), &plan.subject.commit, self.span).await,
            false => Basis::of_change(repo, &plan.base_commit, &plan.subject.commit, &self.history).await,
        }
    }
}

fn never_released() -> Failure {
    mismatch("a commit that the ledger does not show as released here")
}

fn mismatch(base: &str) -> Failure {
    Reason::PlanMismatch.because(format!("The plan is compared with {base}. Re-run all jobs."))
}
