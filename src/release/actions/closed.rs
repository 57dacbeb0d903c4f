//! Ends a run for an event on a closed pull request, such as a new title. Nothing is planned, posted or recorded.

use super::context::JobContext;
use crate::evidence::{Ending, Outcome, Reason, Result};
use crate::github::PullRequest;

/// What the documented workflow calls its record job on a closed pull request.
const VERDICT_NAME: &str = "Closed verdict";

/// Returns the event's pull request, if it was closed when the run started.
pub fn pull_request(context: &JobContext) -> Option<&PullRequest> {
    context.job.trigger.pull_request.as_ref().filter(|pull| !pull.is_open())
}

/// Returns the green ending of such a run.
pub fn ending(context: &JobContext) -> Ending {
    context.console.say("The pull request is closed, so there is nothing to release.");
    Ending::new(Outcome::NothingToRelease, None)
}

/// Gives the verdict of such a run, which is green only where that cannot let unapproved work be merged.
///
/// A verdict belongs to a commit, so one under the required check's name would still count after a reopening.
pub async fn verdict(context: &JobContext, pull: &PullRequest) -> Result<Ending> {
    if has_own_name(context).await? || is_in_default_branch(context, pull).await? {
        return Ok(ending(context));
    }
    Err(Reason::PullRequestClosed.because(format!(
        "The pull request is closed, and a green verdict under this job's name would count for merging if it were \
         reopened. To have such runs end green, name this job \"{VERDICT_NAME}\" on a closed pull request, as the \
         example workflow does."
    )))
}

async fn has_own_name(context: &JobContext) -> Result<bool> {
    let jobs = context.github.jobs(context.job.run_id, context.job.run_attempt).await?;
    Ok(jobs.iter().any(|job| job.conclusion.is_none() && job.name.contains(VERDICT_NAME)))
}

/// Tells whether the run's commit was merged into the default branch. Such a pull request cannot be reopened.
async fn is_in_default_branch(context: &JobContext, then: &PullRequest) -> Result<bool> {
    let now = context.github.pull_request(then.number).await?;
    let is_same_head = now.head.sha == then.head.sha;
    Ok(now.merged == Some(true) && is_same_head && now.base.branch == context.job.trigger.default_branch)
}
