//! Finds out why an earlier job of this run failed, when that job could leave neither a plan nor a receipt.
//!
//! Each of our jobs prints its failure as an error titled `OUTCOME: REASON`, which GitHub keeps as an annotation.

use super::context::JobContext;
use crate::evidence::{Digest, Failure, Outcome, Reason, Result};
use crate::github::JobAnnotation;

/// Returns the failure of the release job for this digest, or, without a digest, that of the plan job.
///
/// Returns `None` if GitHub does not tell, or if several jobs failed in different ways and any of them could be ours.
pub async fn cause(context: &JobContext, digest: Option<&Digest>) -> Option<Failure> {
    let mut failures = failures(context, digest).await.inspect_err(|failure| context.warn(failure)).ok()?;
    failures.dedup();
    if failures.len() == 1 { failures.pop() } else { None }
}

async fn failures(context: &JobContext, digest: Option<&Digest>) -> Result<Vec<Failure>> {
    let mut failures = Vec::new();
    let run = context.job.own_run();
    for job in context.github.jobs(run.id, run.attempt).await? {
        // The documented workflow puts the short digest in the release job's name.
        let may_be_ours = digest.is_none_or(|digest| job.name.contains(digest.short()));
        if may_be_ours && job.conclusion.as_deref() == Some("failure") {
            failures.extend(context.github.job_annotations(job.id).await?.iter().filter_map(failure_of));
        }
    }
    Ok(failures)
}

/// Reads an annotation as a failure. It is only a job's claim, so one that implies a plan or a deploy is not believed.
fn failure_of(annotation: &JobAnnotation) -> Option<Failure> {
    let (_, code) = annotation.title.as_deref()?.split_once(": ")?;
    let reason: Reason = serde_json::from_value(code.into()).ok()?;
    let is_error = annotation.annotation_level.as_deref() == Some("failure");
    let message = annotation.message.as_deref()?;
    // A `restore` input that names no release stops the plan job before it has a plan.
    let needs_no_plan =
        matches!(reason.outcome(), Outcome::Error | Outcome::Refused) || reason == Reason::RestoreInvalid;
    (is_error && needs_no_plan).then(|| reason.because(message))
}
