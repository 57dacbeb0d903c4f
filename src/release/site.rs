//! A job in GitHub Actions, and what all three jobs must work out in the same way.

use std::path::PathBuf;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::{Handover, Settings};
use crate::config::{self, Config, same_name};
use crate::evidence::{CheckOnly, EntryRef, Event, Failure, Reason, Result, Review, Subject, short};
use crate::github::{GitHub, GitHubStore, History, WorkflowJob};
use crate::ledger::Ledger;
use crate::repo::Repo;
use crate::step::{Console, Runner, RunnerOptions};

const DEPENDABOT: &str = "dependabot[bot]";

#[derive(Clone)]
pub struct Site {
    pub job: Arc<WorkflowJob>,
    pub github: GitHub,
    pub console: Console,
    pub cancel: CancellationToken,
    /// The `environment` input.
    pub environment: String,
    /// The `config` input.
    pub config_path: String,
    pub handover: Handover,
    /// Ours alone, and removed when the job ends.
    pub scratch: PathBuf,
}

impl Site {
    /// The folder in the workspace that `actions/cache` can keep.
    pub const CACHE_FOLDER: &str = ".sentinel-cache";

    pub(super) async fn default_tip(&self) -> Result<String> {
        self.github.branch_tip(&self.job.trigger.default_branch).await
    }

    /// The tips of the default branch and of the run's own base or branch.
    pub(super) async fn tips(&self) -> Result<(String, String)> {
        let trigger = &self.job.trigger;
        if trigger.branch == trigger.default_branch {
            return self.default_tip().await.map(|tip| (tip.clone(), tip));
        }
        if trigger.branch.starts_with("refs/") {
            return Ok((self.default_tip().await?, trigger.commit.clone()));
        }
        tokio::try_join!(self.default_tip(), self.github.branch_tip(&trigger.branch))
    }

    pub(super) async fn find_settings(&self, commit: &str) -> Result<Option<Settings>> {
        let Some((path, bytes)) = self.find_file(commit, &self.config_path).await? else { return Ok(None) };
        Settings::new(&path, &bytes, |file| async move { self.github.file(commit, &file).await }).await.map(Some)
    }

    pub(super) async fn settings(&self, default_tip: &str) -> Result<Settings> {
        self.find_settings(default_tip).await?.ok_or_else(|| self.config_missing())
    }

    pub(super) fn config_missing(&self) -> Failure {
        Reason::ConfigMissing.because(format!(
            "The default branch `{}` has no `{}`. Rules come from there and never from a pull request, so merge the \
             file first, or correct the `config` input.",
            self.job.trigger.default_branch, self.config_path
        ))
    }

    /// Whether this is the pull request that adds us. Only then may the rules come from the change itself.
    pub(super) async fn is_adoption(&self, default_tip: &str) -> Result<bool> {
        let Some(workflow) = self.job.workflow_path.as_deref().filter(|_| self.job.trigger.event != Event::Push) else {
            return Ok(false);
        };
        let found =
            tokio::try_join!(self.find_file(default_tip, workflow), self.find_file(default_tip, config::DEFAULT_PATH))?;
        Ok(matches!(found, (None, None)))
    }

    async fn find_file(&self, commit: &str, path: &str) -> Result<Option<(String, Vec<u8>)>> {
        for path in config::spellings(path) {
            if let Some(bytes) = self.github.file(commit, &path).await? {
                return Ok(Some((path, bytes)));
            }
        }
        Ok(None)
    }

    pub(super) fn subject(&self, environment: &str) -> Subject {
        let (job, trigger) = (&self.job, &self.job.trigger);
        let author = trigger.pull_request.as_ref().and_then(|pull| pull.user.as_ref());
        Subject {
            repository: job.repository.clone(),
            event: trigger.event,
            pull_request: trigger.pull_request.as_ref().map(|pull| pull.number),
            branch: trigger.branch.clone(),
            run_id: job.run_id,
            run_attempt: job.run_attempt,
            environment: environment.into(),
            commit: trigger.commit.clone(),
            author: author.map_or(&job.actor, |user| &user.login).clone(),
        }
    }

    /// Refuses a plan or receipt of any other release than this run's. The attempt is for the caller to judge.
    pub(super) fn check_owns(&self, subject: &Subject) -> Result<()> {
        let ours = self.subject(&self.environment);
        let (what, theirs) = if !same_name(&subject.repository, &ours.repository) {
            ("repository", subject.repository.clone())
        } else if !same_name(&subject.environment, &ours.environment) {
            ("environment", subject.environment.clone())
        } else if subject.run_id != ours.run_id {
            ("run", subject.run_id.to_string())
        } else if (subject.event, subject.pull_request, &subject.branch)
            != (ours.event, ours.pull_request, &ours.branch)
        {
            ("pull request or branch", subject.branch.clone())
        } else {
            return Ok(());
        };
        Err(Reason::PlanForeign.because(format!(
            "The plan is for another {what} (`{theirs}`). Give this job the `digest`, handover and `environment` of its own plan job."
        )))
    }

    /// Why the job's token is read-only, if it is.
    pub fn read_only(&self) -> Option<CheckOnly> {
        if self.job.trigger.pull_request.as_ref().is_some_and(|pull| pull.is_from_fork()) {
            Some(CheckOnly::Fork)
        } else {
            let is_dependabot = self.job.actor == DEPENDABOT || self.subject("").author == DEPENDABOT;
            is_dependabot.then_some(CheckOnly::Dependabot)
        }
    }

    pub(super) fn check_only(&self, config: &Config) -> Option<CheckOnly> {
        let trigger = &self.job.trigger;
        let may_release = match &config.release_from[..] {
            [] => trigger.branch == trigger.default_branch,
            branches => branches.contains(&trigger.branch),
        };
        self.read_only()
            .or((trigger.event == Event::MergeGroup).then_some(CheckOnly::MergeQueue))
            .or(trigger.pull_request.as_ref().is_some_and(|pull| pull.draft).then_some(CheckOnly::Draft))
            .or((!may_release).then_some(CheckOnly::OtherBranch))
    }

    /// Whether the run releases a branch, and so is compared with what is live rather than with a base.
    pub(super) fn is_branch_run(&self) -> bool {
        matches!(self.job.trigger.event, Event::Push | Event::WorkflowDispatch)
    }

    pub(super) async fn change_history(&self, base: &str, head: &str) -> Result<History> {
        self.github.history(base, head).await?.ok_or_else(|| {
            let (base, head) = (short(base), short(head));
            Reason::GitFailed.because(format!(
                "GitHub finds no common ancestor of {base} and {head}. Rebase the change onto its base."
            ))
        })
    }

    /// The commits since the live one. Where GitHub cannot relate the two, nothing counts as live, which widens the scope.
    pub(super) async fn branch_history(
        &self,
        live: Option<String>,
        head: &str,
        is_restore: bool,
    ) -> Result<(Option<String>, History)> {
        let since = match &live {
            Some(live) => self.github.history(live, head).await?,
            None => None,
        };
        Ok(match since {
            // A restore brings no one's new work, so only whoever started it is its author.
            since if is_restore => (since.and(live), History { is_complete: true, ..History::default() }),
            Some(history) => (live, history),
            None => (None, self.github.commit(head).await?),
        })
    }

    pub(super) fn ledger(&self, config: &Config) -> Ledger {
        Ledger::new(Arc::new(GitHubStore::new(self.github.clone(), &config.ledger.branch)), &config.ledger.path)
    }

    pub(super) fn entry_url(&self, config: &Config, entry: &EntryRef) -> String {
        self.job.file_url(&config.ledger.branch, &self.ledger(config).entry_path(entry.sequence))
    }

    /// A reviewer's words go into the ledger, for good.
    pub(super) fn masked_reviews(&self, mut reviews: Vec<Review>) -> Vec<Review> {
        reviews.iter_mut().for_each(|review| review.comment = self.console.masked(&review.comment));
        reviews
    }

    pub(super) fn warn(&self, failure: &Failure) {
        self.console.annotate("warning", &[("title", &failure.reason.to_string())], &failure.message);
    }

    pub(super) async fn empty_repo(&self) -> Result<Repo> {
        let (folder, url, token) =
            (self.git_folder(), format!("{}.git", self.job.repository_url()), self.github.token().await?);
        crate::support::blocking(move || Repo::create(&folder, &url, &token)).await
    }

    /// These commits arrive meanwhile. Whatever needs one still fetches it, and so waits for it or meets the failure.
    pub(super) async fn repo_fetching(&self, commits: Vec<String>) -> Result<Repo> {
        let repo = self.empty_repo().await?;
        let early = repo.clone();
        tokio::task::spawn_blocking(move || early.fetch(&Vec::from_iter(commits.iter().map(String::as_str))));
        Ok(repo)
    }

    fn git_folder(&self) -> PathBuf {
        self.scratch.join("git")
    }

    pub(super) fn runner(&self, config: &Config) -> Runner {
        let mut private = WorkflowJob::command_files();
        private.extend([self.handover.folder().to_owned(), self.git_folder()]);
        Runner::new(RunnerOptions {
            console: self.console.clone(),
            cancel: self.cancel.clone(),
            scratch: self.scratch.join("steps"),
            host_steps: !self.job.in_container,
            registries: config.registries.clone(),
            cache_folder: Some(self.job.workspace.join(Self::CACHE_FOLDER)),
            private,
        })
    }
}
