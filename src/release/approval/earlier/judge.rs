//! Decides whether one review, or one earlier release, approved a landing.
//!
//! The approver must be none of the authors, and must have seen the very edit that landed. A restore that took the
//! landing out outweighs every approval before it.

use std::sync::Arc;

use super::content::{DeployedFiles, Edit};
use super::landing::Landing;
use crate::evidence::{CommitId, Intent, PlanSummary, Receipt, Result};
use crate::github::{GitHub, History};
use crate::release::approval::Authors;
use crate::support::blocking;

/// Judges the approvals of one branch's landings.
pub(super) struct Judge<'a> {
    pub(super) github: &'a GitHub,
    pub(super) files: Arc<DeployedFiles>,
    pub(super) branch: &'a str,
    /// The commits that are being released.
    pub(super) history: &'a History,
}

impl Judge<'_> {
    pub(super) async fn is_deployed(&self, landing: &Landing) -> Result<bool> {
        let (files, edit) = (self.files.clone(), landing.edit());
        blocking(move || files.are_altered_by(&edit)).await
    }

    /// Tells whether a pull request's `head` holds the very edit that landed.
    pub(super) async fn is_held_by(&self, landing: &Landing, head: &CommitId) -> Result<bool> {
        Ok(self.authors_if_landed(landing, head).await?.is_some())
    }

    /// Tells whether a review of the landing's pull request approved it.
    ///
    /// GitHub moves a review to later heads, and a reviewer's page can be out of date. So both the commit that the
    /// review is filed under and the head that the branch had at the time must hold what landed.
    pub(super) async fn was_reviewed(&self, landing: &Landing) -> Result<bool> {
        if landing.restored_away_at.is_some() {
            return Ok(false);
        }
        let Some(pull) = landing.pull.as_ref().filter(|pull| !pull.approvals.is_empty()) else { return Ok(false) };
        let Some(branch) = &pull.head_branch else { return Ok(false) };
        let pushes = self.github.pushes(branch).await?;
        for approval in &pull.approvals {
            let Some(tip) = pushes.tip_before(approval.submitted_at) else { continue };
            let Some(authors) = self.authors_if_landed(landing, &tip.commit).await? else { continue };
            if authors.with(&tip.pushers).include(&approval.user) {
                continue;
            }
            if approval.commit == tip.commit || self.is_held_by(landing, &approval.commit).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns those of the landings that an earlier release did not approve.
    pub(super) async fn not_approved_by(&self, release: &Receipt, landings: Vec<Landing>) -> Result<Vec<Landing>> {
        let (subject, Some(plan), Some(grant)) = (&release.subject, &release.plan, &release.grant) else {
            return Ok(landings);
        };
        if subject.branch != self.branch || matches!(plan.intent, Intent::Restore { .. }) {
            return Ok(landings);
        }
        let carried = match subject.pull_request {
            Some(_) => Vec::new(),
            None => self.commits_between(plan.merge_base.as_ref(), &subject.commit).await?,
        };
        // The plan's time is the plan job's word, so it counts only as far as the release job's agrees.
        let asked_at = plan.created_at.min(release.ended_at);

        let mut remaining = Vec::new();
        for landing in landings {
            let authors = if landing.restored_away_at.is_some_and(|restored_at| asked_at <= restored_at) {
                None
            } else if subject.pull_request.is_some() && subject.pull_request == landing.pull_number() {
                self.authors_if_landed(&landing, &subject.commit).await?
            } else if carried.contains(&landing.after) && !replaces_own_deploy(release, plan, &landing) {
                Some(landing.authors().with_login(&subject.author))
            } else {
                None
            };
            let is_approved =
                authors.is_some_and(|authors| grant.approvals.iter().any(|review| !authors.include(&review.user)));
            if !is_approved || !self.is_used_by(&landing, release).await? {
                remaining.push(landing);
            }
        }
        Ok(remaining)
    }

    async fn is_used_by(&self, landing: &Landing, release: &Receipt) -> Result<bool> {
        let (files, edit, subject) = (self.files.clone(), landing.edit(), release.subject.clone());
        blocking(move || files.is_used_by(&edit, &subject.environment, subject.pull_request.is_some())).await
    }

    /// Returns the authors of a pull request as it was at `head`, if that is what landed and they are all known.
    async fn authors_if_landed(&self, landing: &Landing, head: &CommitId) -> Result<Option<Authors>> {
        let Some(before) = &landing.before else { return Ok(None) };
        let Some(history) = self.github.history(before, head).await?.filter(|history| history.is_complete) else {
            return Ok(None);
        };
        let authors = landing.authors_with(&history.authored);
        let (files, landed) = (self.files.clone(), landing.edit());
        let approved = Edit { from: history.merge_base, to: head.clone() };
        Ok(blocking(move || files.is_same_edit(&landed, &approved)).await?.then_some(authors))
    }

    /// Lists what an earlier release of the branch brought, if its commit is among those that are being released.
    async fn commits_between(&self, live: Option<&CommitId>, released: &CommitId) -> Result<Vec<CommitId>> {
        let line = Vec::from_iter(self.history.first_parent_line().into_iter().map(|commit| commit.id.clone()));
        let Some(position) = line.iter().position(|commit| commit == released) else { return Ok(Vec::new()) };
        match live {
            Some(live) => Ok(self.github.history(live, released).await?.map(|it| it.commits).unwrap_or_default()),
            None => Ok(line[..=position].to_vec()),
        }
    }
}

/// Tells whether a release was compared with the deploy of the landing's own pull request, and so did not show its work.
fn replaces_own_deploy(release: &Receipt, plan: &PlanSummary, landing: &Landing) -> bool {
    let mut compared = release.before.values().filter(|live| plan.merge_base.as_ref() == Some(&live.commit));
    compared.any(|live| live.pull_request.is_some() && live.pull_request == landing.pull_number())
}
