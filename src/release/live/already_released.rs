//! Whether a pull request has nothing new for an environment, because its last release there had all of it.

use futures::{StreamExt, TryStreamExt, stream};

use super::archive::READS_AT_ONCE;
use super::goal::Goal;
use super::inquiry::Inquiry;
use super::unrun_steps::without_mark;
use crate::evidence::{EntryRef, Outcome, Receipt, Result, Subject};
use crate::ledger::{Trial, trial_key};
use crate::release::concerns;

impl Inquiry<'_> {
    /// Returns the pull request's last release here, if releasing its head would deploy nothing that is new.
    ///
    /// `touched` are the components that its change selects. That release need not be live: another may have replaced it.
    pub async fn covering_release(
        &self,
        goal: &Goal,
        subject: &Subject,
        touched: &[String],
    ) -> Result<Option<(EntryRef, Receipt)>> {
        let Some(number) = subject.pull_request else { return Ok(None) };
        // Only a deploy repairs drift, whoever's release it was that drifted.
        let has_drifted = self.view.state.drifted().iter().any(|name| goal.deploys(name));
        if has_drifted || self.holds_other_work_of(number) {
            return Ok(None);
        }
        let Some(entry) = self.archive.ledger().last_release_of(self.view, number).await? else { return Ok(None) };
        let receipt = self.archive.receipt_at(self.view, &entry).await?;
        let is_own_release = receipt.outcome == Outcome::Released
            && receipt.subject.pull_request == subject.pull_request
            && receipt.subject.environment.matches(&subject.environment);
        let covers_head = is_own_release
            && receipt.subject.branch == subject.branch
            && self.passed_todays_checks(&receipt, touched)
            && self.had_every_version(&receipt, goal, touched)
            && self.still_stands(goal, touched).await?;
        Ok(covers_head.then_some((entry, receipt)))
    }

    /// Tells whether the target may hold work of the pull request that its head lacks, which only a deploy takes out.
    fn holds_other_work_of(&self, pull_request: u64) -> bool {
        self.view.state.components.iter().any(|(name, component)| {
            self.sources.get(name).is_some_and(|source| component.may_hold_other_work_of(pull_request, source))
        })
    }

    /// Tells whether the release included each touched component as it is now, under today's gates and builds.
    fn passed_todays_checks(&self, receipt: &Receipt, touched: &[String]) -> bool {
        let (Some(plan), Some(effect)) = (&receipt.plan, &receipt.effect) else { return false };
        let was_included = |name: &String| {
            plan.components.iter().any(|it| it.name == *name && Some(&it.content) == self.sources.get(name))
        };
        let included = Vec::from_iter(plan.components.iter().map(|component| component.name.clone()));
        touched.iter().all(was_included)
            && effect.checks == Some(concerns::checks_hash(&self.settings.config, &included))
    }

    /// Tells whether the release left each component as the goal wants it. One that the pull request does not touch may
    /// instead be live like that now, as after a rebase onto other work that has been released.
    fn had_every_version(&self, receipt: &Receipt, goal: &Goal, touched: &[String]) -> bool {
        let (left, outdated) = (receipt.after(), goal.outdated(&self.view.state));
        goal.components.iter().all(|(name, wanted)| {
            let was_left_so =
                left.get(name).is_some_and(|release| goal.difference_from(wanted, &without_mark(release)).is_none());
            was_left_so || !(touched.contains(name) || outdated.contains_key(name))
        })
    }

    /// Tells whether no touched component has since failed with this source, or been restored away.
    async fn still_stands(&self, goal: &Goal, touched: &[String]) -> Result<bool> {
        let deployed = goal.components.iter().filter(|(name, _)| touched.contains(name));
        let reads = deployed.map(async |(name, wanted)| {
            let key = trial_key(name, &wanted.source, &wanted.recipe.builds);
            self.archive.ledger().trial(self.view, name, &key).await
        });
        let trials: Vec<_> = stream::iter(Vec::from_iter(reads)).buffered(READS_AT_ONCE).try_collect().await?;
        Ok(trials.iter().all(|trial| matches!(trial, Some(Trial::Released(_)))))
    }
}
