//! Decides whether one review, or one earlier release, approved a landing.
//!
//! The approver must be none of the authors, and must have seen the very edit that landed.

use std::sync::Arc;

use super::content::{DeployedFiles, Edit};
use super::landing::Landing;
use crate::evidence::{CommitId, Intent, Receipt, Result, User};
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
        let (files, edit) = (self.files.clone(), edit_of(landing));
        blocking(move || files.are_altered_by(&edit)).await
    }

    /// Tells whether a review of the landing's pull request approved it.
    ///
    /// GitHub moves a review to later heads, and a reviewer's page can be out of date. So both the commit that the
    /// review is filed under and the head that the branch had at the time must hold what landed.
    pub(super) async fn was_reviewed(&self, landing: &Landing) -> Result<bool> {
        let Some(pull) = landing.pull.as_ref().filter(|pull| !pull.approvals.is_empty()) else { return Ok(false) };
        let Some(branch) = &pull.head_branch else { return Ok(false) };
        let pushes = self.github.pushes(branch).await?;
        for approval in &pull.approvals {
            let Some(tip) = pushes.tip_before(approval.submitted_at) else { continue };
            let Some(authors) = self.authors_if_landed(landing, &tip.commit).await? else { continue };
            if authors.with(&tip.pushers).include(&approval.user) {
                continue;
            }
            if approval.commit == tip.commit || self.authors_if_landed(landing, &approval.commit).await?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns those of the landings that an earlier release did not approve.
    pub(super) async fn not_approved_by(&self, release: &Receipt, landings: Vec<Landing>) -> Result<Vec<Landing>> {
        let approvals = release.grant.iter().flat_map(|grant| &grant.approvals);
        let approvers = Vec::from_iter(approvals.map(|review| &review.user));
        let Some(plan) = &release.plan else { return Ok(landings) };
        if release.subject.branch != self.branch || matches!(plan.intent, Intent::Restore { .. }) {
            return Ok(landings);
        }
        let commit = &release.subject.commit;
        let carried = match release.subject.pull_request {
            Some(_) => Vec::new(),
            None => self.commits_between(plan.merge_base.as_ref(), commit).await?,
        };

        // A release that replaced a pull request's deploy was compared with it, so it did not show that work.
        let replaced = release.before.values().filter(|live| plan.merge_base.as_ref() == Some(&live.commit));
        let unshown = Vec::from_iter(replaced.filter_map(|live| live.pull_request));

        let mut remaining = Vec::new();
        for landing in landings {
            let number = landing.pull.as_ref().map(|pull| pull.number);
            let authors = if number.is_some() && number == release.subject.pull_request {
                self.authors_if_landed(&landing, commit).await?
            } else if carried.contains(&landing.after) && !number.is_some_and(|number| unshown.contains(&number)) {
                Some(landing.authors_with(&landing.commits).with_login(&release.subject.author))
            } else {
                None
            };
            let is_other = |user: &&User| authors.as_ref().is_some_and(|authors| !authors.include(user));
            if !approvers.iter().any(is_other) {
                remaining.push(landing);
            }
        }
        Ok(remaining)
    }

    /// Returns the authors of a pull request as it was at `head`, if that is what landed and they are all known.
    async fn authors_if_landed(&self, landing: &Landing, head: &CommitId) -> Result<Option<Authors>> {
        let Some(before) = &landing.before else { return Ok(None) };
        let Some(history) = self.github.history(before, head).await?.filter(|history| history.is_complete) else {
            return Ok(None);
        };
        let authors = landing.authors_with(&history.authored);
        let (files, landed) = (self.files.clone(), edit_of(landing));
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

fn edit_of(landing: &Landing) -> Edit {
    Edit { from: landing.before.clone(), to: landing.after.clone() }
}
