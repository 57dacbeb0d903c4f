//! What the record job does about a plan that is left to the trusted workflow, and has no receipt yet.

use crate::evidence::{Digest, Ending, GrantRoute, Plan, Result};
use crate::ledger::Ledger;
use crate::release::actions::lock::{self, HolderState};
use crate::release::actions::resumed::{idle, verdict};
use crate::release::actions::{JobContext, publish, run_artifacts};
use crate::release::approval::asked;
use crate::report::Report;

/// Returns how the job ends if the receipt is another run's to write, or None if it must settle the release itself.
pub(super) async fn ending(
    context: &JobContext,
    ledger: &Ledger,
    plan: &Plan,
    digest: &Digest,
) -> Result<Option<Ending>> {
    if !plan.grant_route.needs_trusted_run() {
        return Ok(None);
    }
    let view = ledger.view_of(&plan.subject.target(), Some(digest)).await?;
    let is_trusted_run = context.job.resumed.is_some();
    if let Some(lock) = view.state.lock.as_ref().filter(|lock| lock.digest == *digest) {
        let holder = lock.run().id;
        if holder == context.job.own_run().id || lock::holder_state(context, lock).await? == HolderState::Ended {
            return Ok(None);
        }
        let cause = format!("is being released by {}.", context.job.run_url(holder));
        return Ok(Some(if is_trusted_run {
            idle(context, &format!("The plan {cause} That run will report the result."))
        } else {
            waits(context, plan, digest, &cause)
        }));
    }
    // The plan job leaves a receipt in the handover if it could not ask for approval.
    if is_trusted_run || view.receipt().is_some() || !context.handover.kept_receipts(digest).is_empty() {
        return Ok(None);
    }
    // The trusted workflow cannot see this run's inputs, so it takes this job's word for them.
    asked::check_inputs(context, plan)?;
    run_artifacts::check_binding(context, plan).await?;
    let cause = match plan.grant_route {
        GrantRoute::Comment => match plan.target.approval.quorum() {
            1 => format!("waits for an approver to comment `/release approve {digest}`."),
            count => format!("waits for {count} approvers to comment `/release approve {digest}`."),
        },
        _ => "waits for the trusted workflow, which starts when this run ends. If none does, check that the one with \
              `step: resume` runs on `workflow_run`."
            .into(),
    };
    Ok(Some(waits(context, plan, digest, &cause)))
}

/// Fails the verdict with `awaiting_approval`, and repeats the plan's report in the job's summary.
fn waits(context: &JobContext, plan: &Plan, digest: &Digest, cause: &str) -> Ending {
    let planned = Ending::of_plan(plan, digest);
    publish::summary(context, &Report::of_plan(plan, digest, &planned, context.job.run_url(context.job.run_id)));
    Ending { failure: Some(verdict::failure(digest, cause)), ..planned }
}
