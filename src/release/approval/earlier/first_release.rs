//! Who may approve a branch's first release to an environment.
//!
//! Such a release deploys the whole branch, which everyone in a small team may have written part of. So the authors of
//! its recent commits are barred only while enough reviewers are known to be left. Otherwise its changes are judged
//! like those of any release, from the one that brought the configuration. No rule required an approval before then.

use super::landing::Landing;
use super::{EarlierApprovals, MAX_LANDINGS};
use crate::config::same_name;
use crate::evidence::{CommitId, Result};
use crate::github::{AdoptedHistory, Reviewer};
use crate::release::approval::Authors;
use crate::release::approval::authors::whole_branch_history;

impl EarlierApprovals<'_> {
    /// Returns those who may not approve a first release.
    pub(super) async fn barred_from_first_release(&self) -> Result<Authors> {
        let AdoptedHistory { history, adopting_commits } = &whole_branch_history(self.context, self.history).await?;
        let everyone = Authors::of_branch(self.context, history).await?;
        if self.are_reviewers_left_beside(&everyone).await? {
            return Ok(everyone);
        }
        // An approval that cannot be read only leaves its authors barred.
        let unsettled = EarlierApprovals { history, ..*self }.unsettled_since(adopting_commits).await;
        let unsettled = unsettled.inspect_err(|failure| self.context.warn(failure)).ok().flatten();
        Ok(unsettled.map_or(everyone, |unsettled| self.barred_by(&unsettled)))
    }

    /// Returns the unsettled landings, from the first that holds one of `adopting_commits`. Only the latest are judged,
    /// so any before those are unsettled too.
    async fn unsettled_since(&self, adopting_commits: &[CommitId]) -> Result<Option<Vec<Landing>>> {
        let Some(mut landings) = self.landings().await? else { return Ok(None) };
        let is_adoption =
            |landing: &Landing| landing.commits.iter().any(|commit| adopting_commits.contains(&commit.id));
        landings.drain(..landings.iter().position(is_adoption).unwrap_or(0));
        let latest = landings.split_off(landings.len().saturating_sub(MAX_LANDINGS));
        landings.extend(self.unsettled_among(latest, self.base_release().await?).await?);
        Ok(Some(landings))
    }

    /// Tells whether enough of the named reviewers are none of these authors. A team's members are not known.
    async fn are_reviewers_left_beside(&self, authors: &Authors) -> Result<bool> {
        let approval = &self.settings.environment(self.environment)?.1.approval;
        if approval.by.is_environment() {
            let reviewers = self.context.github.required_reviewers(self.environment).await?;
            return Ok(reviewers
                .iter()
                .any(|reviewer| matches!(reviewer, Reviewer::User(user) if !authors.include(user))));
        }
        let authors = authors.people();
        let left = approval.approvers.iter().filter(|login| !authors.iter().any(|author| same_name(author, login)));
        Ok(left.count() >= approval.quorum())
    }
}
