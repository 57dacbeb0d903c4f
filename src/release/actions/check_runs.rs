//! Answers a `check:` gate from the check runs on the run's commit, as GitHub judges a required check.

use std::collections::BTreeMap;

use async_trait::async_trait;

use super::context::JobContext;
use crate::evidence::Result;
use crate::github::{CheckRun, WorkflowRun};
use crate::stages::checks::{CheckRuns, CheckState};

#[async_trait]
impl CheckRuns for JobContext {
    /// Reports the worst of the checks with that name, since several workflows can give one and each must succeed.
    async fn state(&self, name: &str) -> Result<CheckState> {
        let commit = &self.job.trigger.commit;
        let checks = self.github.latest_checks(commit, name).await?;
        // The runs are read after the checks, so that they include every check's run. Until a check of Actions has
        // ended they cannot change the answer.
        let needs_runs = checks.iter().any(|check| check.is_from_actions() && check.conclusion.is_some());
        let runs = if needs_runs { self.github.runs_on(commit).await? } else { Vec::new() };

        let Some(conclusions) = current_conclusions(&checks, &runs) else { return Ok(CheckState::Pending) };
        let badness = |conclusion: &String| match conclusion.as_str() {
            "success" => 0,
            "skipped" | "neutral" => 1,
            _ => 2,
        };
        Ok(conclusions.into_iter().max_by_key(badness).map_or(CheckState::Missing, CheckState::Concluded))
    }
}

/// Returns the conclusions of the checks that count, or `None` if one of them is still to come.
///
/// GitHub keeps listing the checks of superseded runs. Only the newest run of each workflow and event counts.
fn current_conclusions(checks: &[CheckRun], runs: &[WorkflowRun]) -> Option<Vec<String>> {
    let mut conclusions = Vec::new();
    let mut by_newest_run = BTreeMap::<u64, Vec<&CheckRun>>::new();
    for check in checks {
        match newest_run_like(check, runs) {
            Some(newest) => by_newest_run.entry(newest.check_suite_id?).or_default().push(check),
            None => conclusions.push(check.conclusion.clone()?),
        }
    }
    for (suite, checks) in by_newest_run {
        let mut current: Vec<_> = checks.iter().filter(|check| check.suite() == Some(suite)).collect();
        if current.is_empty() {
            // GitHub files a check that a job posts under the commit's oldest run, so no newer run supersedes it.
            current.push(checks.iter().filter(|check| !check.is_job()).max_by_key(|check| check.id)?);
        }
        for check in current {
            conclusions.push(check.conclusion.clone()?);
        }
    }
    Some(conclusions)
}

/// Finds the newest run with the workflow and event of a check's own run. An outside App's check has no run.
fn newest_run_like<'a>(check: &CheckRun, runs: &'a [WorkflowRun]) -> Option<&'a WorkflowRun> {
    let suite = check.suite()?;
    let own = runs.iter().find(|run| run.check_suite_id == Some(suite))?;
    runs.iter().filter(|run| run.workflow_id == own.workflow_id && run.event == own.event).max_by_key(|run| run.id)
}
