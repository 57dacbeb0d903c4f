//! The files that a gate or build starts from.

use std::sync::Arc;

use futures::future::OptionFuture;
use tempfile::TempPath;

use super::Checks;
use crate::config::{Build, Need};
use crate::evidence::{Result, cancelled};
use crate::repo::Tags;
use crate::stages::checkout::CommitFiles;
use crate::step::Files;
use crate::support::locked;

/// The tars that all gates and builds share.
pub(super) struct SourceTars {
    files: TempPath,
    /// The `.git` folders, if any step asks for them.
    repositories: Option<TempPath>,
}

impl Checks {
    /// Fetches the commit's submodules and LFS content, once.
    pub async fn commit_files(&self) -> Result<&Arc<CommitFiles>> {
        self.commit_files.get_or_try_init(|| self.input.checkout.gather(&self.input.commit, self.input.contents)).await
    }

    /// Returns the checkout, under its repository if the step asks for one, under the outputs of the builds in `needs`.
    pub(super) async fn files(&self, id: &Need, needs: &[Need]) -> Result<Files> {
        let source = self.source.get_or_try_init(|| self.export()).await?;
        let mut layers = vec![source.files.to_path_buf()];
        layers.extend(source.repositories.iter().filter(|_| self.needs_git(id)).map(|tar| tar.to_path_buf()));
        let builds = locked(&self.builds);
        let outputs = needs.iter().filter_map(|need| match need {
            Need::Build(name) => builds.get(name)?.output.as_ref().filter(|output| output.image_id.is_none()),
            Need::Gate(_) => None,
        });
        layers.extend(outputs.map(|output| self.input.handover.join(&output.archive.file)));
        Ok(Files { layers })
    }

    /// Unpacks the commit for a step on the host that still waits for others, so that it can start as soon as they end.
    pub(super) async fn unpack_ahead(&self, id: &Need) {
        let runs_on_host = self.steps().any(|(selected, step)| selected == id && step.image.is_none());
        if runs_on_host && let Ok(files) = self.files(id, &[]).await {
            self.input.runner.unpack_ahead(id, &files).await;
        }
    }

    /// Every step waits for both tars, so that no git process holds a token while a pull request's code runs.
    async fn export(&self) -> Result<SourceTars> {
        let commit = self.commit_files().await?;
        let needs_git = self.selected.keys().any(|id| self.needs_git(id) && !self.is_reused(id));
        let repositories = OptionFuture::from(needs_git.then_some(async {
            let fetching = commit.clone().export_repositories(Tags::All);
            self.input.runner.cancel().run_until_cancelled(fetching).await.ok_or_else(cancelled)?
        }));
        // Finding out how host steps can be isolated takes a trial sandbox, which is built meanwhile.
        let has_host_step = self.steps().any(|(_, step)| step.image.is_none());
        let trying_sandbox = OptionFuture::from(has_host_step.then(|| self.input.runner.isolates_host_steps()));
        let (files, repositories, _) = tokio::join!(commit.clone().export(), repositories, trying_sandbox);
        Ok(SourceTars { files: files?, repositories: repositories.transpose()?.map(|exported| exported.tar) })
    }

    pub(super) fn is_reused(&self, id: &Need) -> bool {
        matches!(id, Need::Build(name) if self.input.reused.iter().any(|build| build.step.name == *name))
    }

    fn needs_git(&self, id: &Need) -> bool {
        let config = &self.input.config;
        match id {
            Need::Gate(name) => config.gates.get(name).and_then(|gate| gate.step()).is_some_and(|step| step.git),
            Need::Build(name) => config.builds.get(name).is_some_and(Build::needs_git),
        }
    }
}
