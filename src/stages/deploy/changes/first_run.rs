//! The plan job's run of the `changes` steps, whose output the reviewer reads.

use std::path::Path;
use std::sync::Arc;

use super::inputs::{steps_to_run, values_for};
use super::output;
use crate::config::{Config, Environment};
use crate::evidence::{BuildResult, ChangesResult, Failure, OrFail, Reason, Result, StepRecord, StepStatus, cancelled};
use crate::repo::Tags;
use crate::stages::checkout::CommitFiles;
use crate::stages::deploy::release_tars::ReleaseTars;
use crate::step::{ChangesRun, Logs, Runner, SecretNames, Values};

/// A release that is built, and has yet to be sealed.
pub struct FirstRun<'a> {
    pub runner: &'a Runner,
    pub config: &'a Config,
    pub commit: &'a Arc<CommitFiles>,
    /// The builds whose outputs are deployed. Their archives are in the handover.
    pub builds: &'a [BuildResult],
    /// The environment, with only this release's steps.
    pub target: &'a Environment,
    /// Whether this is a restore, which leaves out the `once` steps.
    pub goes_back: bool,
    pub values: &'a Values,
    pub handover: &'a Path,
}

impl FirstRun<'_> {
    /// Runs the steps in order, up to the first that fails, and writes their output to the handover.
    pub async fn run(&self) -> Result<Vec<ChangesResult>> {
        let steps = steps_to_run(self.target, self.goes_back);
        // The output is published, and it may quote the secret of any other step.
        let secrets = &self.secret_names();
        secrets.mask(self.runner.console());
        let files = self.runner.cancel().run_until_cancelled(self.export()).await.ok_or_else(cancelled)??;
        let logs = &Logs { handover: self.handover.into(), folder: "logs".into() };
        let mut results = Vec::new();
        for (index, changes) in steps.into_iter().enumerate() {
            let values = &values_for(self.target, &changes.step, self.values);
            let files = &files.for_step(&changes.step);
            let run = ChangesRun { changes, values, files, logs, keep_files_in: None, secrets };
            let (step, text) = self.runner.run_changes(run).await?;
            let Some(text) = text else {
                results.push(ChangesResult { step, output: None });
                break;
            };
            let output = output::describe(index, changes, &text)?;
            let name = &output.file.file;
            let written = tokio::fs::write(self.handover.join(name), text).await;
            written.or_fail(Reason::IoFailed, format!("cannot write `{name}` to the handover"))?;
            results.push(ChangesResult { step, output: Some(output) });
        }
        Ok(results)
    }

    /// Sorts the configuration's secrets. The release job is sure to have only those that this release names.
    fn secret_names(&self) -> SecretNames<'_> {
        let of_release = self.target.secret_names();
        let of_plan_job = self.config.secret_names().difference(&of_release).copied().collect();
        SecretNames { of_both_jobs: Vec::from_iter(of_release), of_plan_job }
    }

    async fn export(&self) -> Result<ReleaseTars> {
        let source = self.commit.clone().export().await?;
        let mut repositories = None;
        if self.target.changes.iter().any(|changes| changes.step.git) {
            repositories = Some(self.commit.clone().export_repositories(Tags::Reached).await?.tar);
        }
        let built = self.builds.iter().filter_map(|build| build.output.as_ref());
        let archives = built.filter(|output| output.image_id.is_none());
        let outputs = archives.map(|output| self.handover.join(&output.archive.file)).collect();
        Ok(ReleaseTars { source, repositories, outputs })
    }
}

/// Returns the failure that a run of a `changes` step stands for, in either job, if it did not pass.
pub fn changes_failure(record: &StepRecord) -> Option<Failure> {
    let (what, fix) = match record.status {
        StepStatus::Passed => return None,
        StepStatus::Interrupted => return Some(cancelled()),
        StepStatus::TimedOut => ("timed out", " Make it faster, or raise its `timeout_seconds`."),
        StepStatus::CouldNotStart => ("could not start", ""),
        _ if record.exit_code.is_none() => ("failed", ""),
        _ => ("failed", " Fix what it reports. If its exit code only says that it found changes, use `ok_exit_codes`."),
    };
    let detail = record.detail.as_deref().unwrap_or("no reason is known").trim_end_matches('.');
    Some(Reason::ChangesFailed.because(format!("The `changes` step `{}` {what}: {detail}.{fix}", record.name)))
}
