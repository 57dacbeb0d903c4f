//! What one job in GitHub Actions works with.

use std::path::PathBuf;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use crate::config::Config;
use crate::evidence::{EntryRef, EnvironmentName, Failure, Result};
use crate::github::{GitHub, GitHubStore, WorkflowJob};
use crate::ledger::Ledger;
use crate::release::handover::Handover;
use crate::release::settings::Settings;
use crate::repo::Repo;
use crate::step::{Console, Runner, RunnerOptions};
use crate::support::blocking;

/// The action's inputs that say what to release.
#[derive(Clone)]
pub struct Inputs {
    pub environment: EnvironmentName,
    /// The configuration's path in the repository.
    pub config_path: String,
    /// The digest of a release to go back to, as the user typed it.
    pub restore: Option<String>,
    /// Whether to release again what is already live.
    pub redeploy: bool,
    /// The reason for passing an overridable freeze, as the user typed it.
    pub override_reason: Option<String>,
    /// `NAME=value` lines, as the user typed them.
    pub values: Option<String>,
}

/// A running job: its inputs, its connection to GitHub, its log and its folders.
#[derive(Clone)]
pub struct JobContext {
    pub job: Arc<WorkflowJob>,
    pub inputs: Inputs,
    pub github: GitHub,
    pub console: Console,
    pub cancel: CancellationToken,
    pub handover: Handover,
    /// A folder that only this job uses, and that is removed when it ends.
    pub scratch: PathBuf,
    /// Checks a configuration's policy files, which only the layer above this one can parse.
    pub check_policies: fn(&Settings) -> Result<()>,
}

impl JobContext {
    /// The folder in the workspace that `actions/cache` can keep.
    pub const CACHE_FOLDER: &str = ".sentinel-cache";

    pub fn ledger(&self, config: &Config) -> Ledger {
        Ledger::new(Arc::new(GitHubStore::new(self.github.clone(), &config.ledger.branch)), &config.ledger.path)
    }

    /// Returns the page on GitHub that shows a ledger entry.
    pub fn entry_url(&self, config: &Config, entry: &EntryRef) -> String {
        self.job.file_url(&config.ledger.branch, &self.ledger(config).entry_path(entry.sequence))
    }

    /// Returns the context of a run on a tag, once the release branch that has the tag is known.
    pub fn on_branch(mut self, branch: &str) -> Self {
        Arc::make_mut(&mut self.job).trigger.branch = branch.into();
        self
    }

    pub fn warn(&self, failure: &Failure) {
        warn(&self.console, failure);
    }

    /// Makes a repository that has no commits yet, and fetches from GitHub those that it is asked for.
    pub async fn empty_repo(&self) -> Result<Repo> {
        let folder = self.git_folder();
        let url = format!("{}.git", self.job.repository_url());
        let token = self.github.token().await?;
        blocking(move || Repo::create(&folder, &url, &token)).await
    }

    /// Makes what runs this job's steps.
    pub fn runner(&self, config: &Config) -> Runner {
        let mut private = WorkflowJob::command_files();
        private.extend([self.handover.folder().to_owned(), self.git_folder()]);
        Runner::new(RunnerOptions {
            console: self.console.clone(),
            cancel: self.cancel.clone(),
            scratch: self.scratch.join("steps"),
            host_steps: !self.job.in_container,
            registries: config.registries.clone(),
            cache_folder: Some(self.job.workspace.join(Self::CACHE_FOLDER)),
            is_public: !self.job.trigger.is_private,
            has_private_checkout: !config.checkout.credentials.is_empty(),
            renews_images: self.inputs.redeploy,
            private,
        })
    }

    fn git_folder(&self) -> PathBuf {
        self.scratch.join("git")
    }
}

/// Shows a failure that does not change how the job ends.
pub fn warn(console: &Console, failure: &Failure) {
    console.annotate("warning", &[("title", &failure.reason.to_string())], &failure.message);
}
