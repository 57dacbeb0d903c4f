//! Lets the author of merged work approve a branch's release, once someone else has approved that work.
//!
//! The history is divided into [landings](landing). One is settled if it alters nothing that is deployed, or if a
//! review of its pull request or an earlier release [approved](judge) it and no [restore](restores) has taken it out
//! since. Only the authors of the others stay barred. Whatever cannot be shown leaves a landing unsettled.

mod content;
mod first_release;
mod judge;
mod landing;
mod releases;
mod restores;

use std::sync::Arc;

use jiff::Timestamp;

use super::Authors;
use crate::evidence::{CommitId, EnvironmentName, Event, Receipt, Result};
use crate::github::History;
use crate::ledger::View;
use crate::release::actions::JobContext;
use crate::release::change::Span;
use crate::release::live::Archive;
use crate::release::settings::Settings;
use crate::repo::Repo;
use crate::support::blocking;
use content::DeployedFiles;
use judge::Judge;
use landing::Landing;
use releases::Releases;

/// No more landings than this are judged, since each costs a few requests. The authors of the others stay barred.
const MAX_LANDINGS: usize = 50;

/// What is needed to find the earlier approvals of a release's changes. Both jobs ask here, and so get the same answer.
pub(in crate::release) struct EarlierApprovals<'a> {
    pub context: &'a JobContext,
    pub settings: &'a Settings,
    pub environment: &'a EnvironmentName,
    pub archive: &'a Archive,
    pub view: &'a View,
    pub repo: &'a Repo,
    pub span: Span,
    /// The live commit that the release is compared with.
    pub base: Option<&'a CommitId>,
    pub history: &'a History,
    pub overrides_freeze: bool,
}

impl EarlierApprovals<'_> {
    /// Returns those who still may not approve, or None if that is every author.
    pub async fn remaining_authors(&self) -> Result<Option<Authors>> {
        if self.span == Span::WholeBranch {
            return self.barred_from_first_release().await.map(Some);
        }
        Ok(self.unsettled_since_live().await?.map(|unsettled| self.barred_by(&unsettled)))
    }

    /// Returns the authors of the unsettled landings, and the starter where that is barred too.
    fn barred_by(&self, unsettled: &[Landing]) -> Authors {
        let job = &self.context.job;
        let authors = unsettled.iter().map(Landing::authors).fold(Authors::nobody(), Authors::and);
        // To tag, or to start a run by hand, is to ask for what someone else must allow. To merge approved work is not.
        // Otherwise the starter stays barred, since a commit's addresses are only claims and the starter's name is not.
        let is_merge = job.trigger.event == Event::Push && job.trigger.tag.is_none();
        let has_only_merged = is_merge && !self.overrides_freeze && unsettled.is_empty();
        if has_only_merged { authors } else { authors.with_starter(job) }
    }

    /// Divides the history into landings, oldest first. Returns None if it has none, or GitHub does not show them all.
    async fn landings(&self) -> Result<Option<Vec<Landing>>> {
        let (github, branch) = (&self.context.github, &self.context.job.trigger.branch);
        let merged = github.merged_pulls(self.history, branch).await?;
        let unnamed = github.unnamed_authors(self.history, branch).await?;
        let landings = Landing::all_of(self.history, &merged, &unnamed);
        Ok((merged.is_complete && !landings.is_empty()).then_some(landings))
    }

    /// Returns the unsettled landings since the live commit, or None if they cannot be judged.
    async fn unsettled_since_live(&self) -> Result<Option<Vec<Landing>>> {
        if self.span != Span::SinceLive || self.base.is_none() {
            return Ok(None);
        }
        let Some(landings) = self.landings().await?.filter(|landings| landings.len() <= MAX_LANDINGS) else {
            return Ok(None);
        };
        // If the landings do not start at the live commit, the release also takes out work that they do not show. That
        // is usual when a pull request is live. Otherwise it means that the branch's history was rewritten.
        let live = self.base_release().await?;
        let is_live_a_pull_request = live.as_ref().is_some_and(|live| live.subject.pull_request.is_some());
        if !is_live_a_pull_request && landings[0].before.as_ref() != self.base {
            return Ok(None);
        }
        self.unsettled_among(landings, live).await.map(Some)
    }

    /// Returns those of the landings that alter what is deployed, and that nobody else is known to have approved.
    async fn unsettled_among(&self, landings: Vec<Landing>, live: Option<Receipt>) -> Result<Vec<Landing>> {
        let (github, branch) = (&self.context.github, &self.context.job.trigger.branch);
        let is_first_release = self.span == Span::WholeBranch;
        let judge = Judge { github, files: self.deployed_files(&landings).await?, branch, history: self.history };
        let mut deployed = Vec::new();
        for landing in landings {
            // The last landing starts a first release, which deploys the whole branch. So that landing needs an approval
            // even if it altered nothing that is deployed.
            let asks_for_first_release = is_first_release && landing.after == self.context.job.trigger.commit;
            if asks_for_first_release || judge.is_deployed(&landing).await? {
                deployed.push(landing);
            }
        }
        let live_planned_at = live.and_then(|live| live.plan).map_or(Timestamp::MIN, |plan| plan.created_at);
        self.not_approved(&judge, deployed, live_planned_at).await
    }

    /// Returns those of the landings that neither a review nor a release has approved.
    async fn not_approved(
        &self,
        judge: &Judge<'_>,
        mut landings: Vec<Landing>,
        live_planned_at: Timestamp,
    ) -> Result<Vec<Landing>> {
        // The ledger is searched back to when a pull request was opened, and for a direct commit to the live release.
        let began_at = |landing: &Landing| landing.pull.as_ref().map_or(live_planned_at, |pull| pull.opened_at);
        let Some(earliest) = landings.iter().map(began_at).min() else { return Ok(landings) };
        let views = self.views().await?;
        let mut restores = Vec::new();
        for view in &views {
            restores.extend(restores::read(self.archive, view, earliest).await?);
        }
        restores::mark(judge, &restores, &mut landings).await?;

        let mut remaining = Vec::new();
        for landing in landings {
            if !judge.was_reviewed(&landing).await? {
                remaining.push(landing);
            }
        }
        for view in &views {
            let mut releases = Releases::of(self.archive, view);
            while let Some(since) = remaining.iter().map(began_at).min()
                && let Some(release) = releases.next(since).await?
            {
                remaining = judge.not_approved_by(&release, remaining).await?;
            }
        }
        Ok(remaining)
    }

    /// Reads the ledger's view of each environment that must come before this one, and then gives this one's.
    async fn views(&self) -> Result<Vec<View>> {
        let config = &self.settings.config;
        let required_by = |name: &str| Some(config.environment(name)?.1.requires.as_ref()?.environment.as_str());
        let mut views = Vec::new();
        let mut next = required_by(self.environment);
        while let Some(environment) = next {
            views.push(self.archive.ledger().view_beside(self.view, environment).await?);
            next = required_by(environment);
        }
        views.push(self.view.clone());
        Ok(views)
    }

    /// Finds the release that put the compared commit here. A restore is passed over, since it names no pull request.
    async fn base_release(&self) -> Result<Option<Receipt>> {
        let Some(base) = self.base else { return Ok(None) };
        let mut releases = Releases::of(self.archive, self.view);
        while let Some(release) = releases.next(Timestamp::MIN).await? {
            if release.subject.commit == *base && !restores::is_restore(&release) {
                return Ok(Some(release));
            }
        }
        Ok(None)
    }

    /// Fetches the landings' commits, and works out which files count.
    async fn deployed_files(&self, landings: &[Landing]) -> Result<Arc<DeployedFiles>> {
        let job = &self.context.job;
        let commits: Vec<CommitId> =
            landings.iter().flat_map(|landing| landing.before.iter().chain([&landing.after])).cloned().collect();
        let (repo, settings, environment) = (self.repo.clone(), self.settings.clone(), self.environment.clone());
        let (head, workflow_path) = (job.trigger.commit.clone(), job.workflow_path.clone());
        let rules = settings.source_rules(&job.trigger.branch);
        blocking(move || {
            repo.fetch(&commits)?;
            DeployedFiles::of(repo, &head, &settings, rules, environment, workflow_path).map(Arc::new)
        })
        .await
    }
}
