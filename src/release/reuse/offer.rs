//! Decides which gate results a receipt may hand on to a plan. The plan job and the jobs that check it all ask here.

use jiff::{SignedDuration, Timestamp};

use super::inputs::Tested;
use crate::evidence::{EntryRef, GateResult, Outcome, Receipt, ResultOrigin, StepStatus};

/// A result is reused for this long. What a gate's `setup` installs can change with no change to its inputs.
pub(super) const MAX_AGE: SignedDuration = SignedDuration::from_hours(24);

/// Returns the gate's result as a plan that is made at `now` would hold it, if the receipt has one to hand on.
///
/// The caller still has to compare the result's inputs with its own.
pub(super) fn result_for(
    tested: &Tested,
    gate: &str,
    entry: &EntryRef,
    receipt: &Receipt,
    now: Timestamp,
) -> Option<GateResult> {
    let plan = receipt.plan.as_ref()?;
    let earlier = plan.gates.iter().find(|earlier| earlier.step.name == gate)?;
    let stated = earlier.reused_from.as_ref().map_or(plan.created_at, |origin| origin.ran_at);
    // The receipt's own time caps the stated one, so that a forged date cannot keep a result fresh.
    let ran_at = stated.min(receipt.ended_at);
    let is_offered = earlier.step.status == StepStatus::Passed
        && earlier.inputs.is_some()
        && now.duration_since(ran_at) <= MAX_AGE
        && is_trusted(tested, receipt, &plan.tree);
    is_offered.then(|| {
        let mut result = earlier.clone();
        result.reused_from = Some(ResultOrigin { receipt: entry.clone(), digest: receipt.digest.clone(), ran_at });
        // The log and the caches stay with the run in which the gate ran.
        result.step.log = None;
        result.caches.clear();
        result
    })
}

/// Tells whether this plan may believe the gate results in a receipt. A plan job runs a change's code, which could forge
/// them, so the receipt must be from this same run or from a release.
fn is_trusted(tested: &Tested, receipt: &Receipt, tree: &str) -> bool {
    let (ours, theirs) = (&tested.subject, &receipt.subject);
    // The run must match too, because a blocked plan can name any commit and no job checks that.
    if theirs.run_id == ours.run_id && theirs.commit == ours.commit {
        return true;
    }
    // A release that nobody reviewed may have held code that forged its results. It counts in another environment only
    // if this plan has the same tree, because this plan's reviewer then sees that code.
    let is_as_good_as_reviewed = tree == tested.tree || theirs.environment.matches(&ours.environment);
    receipt.outcome == Outcome::Released && (receipt.was_reviewed() || is_as_good_as_reviewed)
}
