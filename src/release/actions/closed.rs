//! Ends a run for an event on a closed pull request, such as a new title. Nothing is planned, posted or recorded.

use super::context::JobContext;
use crate::evidence::{Ending, Outcome, Reason, Result};
use crate::github::PullRequest;

/// Returns the event's pull request, if it was closed when the run started.
pub fn pull_request(context: &JobContext) -> Option<&PullRequest> {
    context.job.trigger.pull_request.as_ref().filter(|pull| !pull.is_open())
}

/// Returns the green ending of such a run.
pub fn ending(context: &JobContext) -> Ending {
    context.console.say("The pull request is closed, so there is nothing to release.");
    Ending::new(Outcome::NothingToRelease, None)
}

/// Gives the verdict of such a run. It is red if the pull request is open again, since the run has checked nothing.
pub async fn verdict(context: &JobContext, pull: &PullRequest) -> Result<Ending> {
    if context.github.pull_request(pull.number).await?.is_open() {
        return Err(Reason::PullRequestClosed.because(
            "The pull request was closed when this run began, so nothing was checked. It is open again: use the run \
             that its reopening started.",
        ));
    }
    Ok(ending(context))
}
