//! Answers a `check:` gate from the check runs on the run's commit.

use async_trait::async_trait;

use super::context::JobContext;
use crate::evidence::Result;
use crate::stages::checks::{CheckRuns, CheckState};

#[async_trait]
impl CheckRuns for JobContext {
    /// Reports the worst of the checks with that name, since several workflows can post one and each must succeed.
    async fn state(&self, name: &str) -> Result<CheckState> {
        let checks = self.github.latest_checks(&self.job.trigger.commit, name).await?;
        let conclusions: Option<Vec<String>> = checks.into_iter().map(|check| check.conclusion).collect();
        let Some(conclusions) = conclusions else { return Ok(CheckState::Pending) };
        let badness = |conclusion: &String| match conclusion.as_str() {
            "success" => 0,
            "skipped" | "neutral" => 1,
            _ => 2,
        };
        Ok(conclusions.into_iter().max_by_key(badness).map_or(CheckState::Missing, CheckState::Concluded))
    }
}
