//! The end of the release job: its receipt is signed, committed to the ledger and shown.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::handoff::Handoff;
use super::input::ReleaseInput;
use super::platform::Conclusion;
use crate::evidence::{
    Deployed, Displaced, Effect, Ending, EntryRef, Evidence, Outcome, Reason, Receipt, Result, Review, Shipment,
    StoredCopy, StoredTarget, final_url,
};
use crate::ledger::{SigningKey, View};
use crate::release::actions::warn;
use crate::release::live::Upload;
use crate::release::receipts;

/// What the checks before a deploy found that the receipt needs, whether or not they passed.
#[derive(Clone, Default)]
pub(super) struct ReceiptNotes {
    pub(super) rejections: Vec<Review>,
    pub(super) shipment: Option<Shipment>,
    pub(super) signing_key: Option<Arc<SigningKey>>,
}

/// The ledger's record that this job has spent its grant.
pub(super) struct SpentGrant {
    pub(super) started: EntryRef,
    /// The ledger as that entry left it.
    pub(super) view: View,
    /// The last verified release of each component before that entry.
    pub(super) before: BTreeMap<String, Deployed>,
    pub(super) effect: Effect,
    /// The environment's steps, which a later rollback to this release runs.
    pub(super) target: StoredTarget,
    /// The open pull requests whose deploys this release replaces.
    pub(super) displaced: Vec<Displaced>,
    /// The commit of the ledger's branch in which this job found the lock free.
    pub(super) unlocked_commit: Option<String>,
    /// The copy to the build store, which runs beside the deploy.
    pub(super) upload: Option<Upload>,
}

/// Commits the receipt, reports it, and tidies up. `spent` is None if the job never got as far as a deploy.
pub(super) async fn close(
    input: &ReleaseInput,
    notes: &ReceiptNotes,
    mut spent: Option<SpentGrant>,
    ending: Ending,
    evidence: &Evidence,
) -> Ending {
    let console = input.runner.console();
    let mut ending = ready_to_show(input, ending, evidence);
    let is_released = ending.outcome == Outcome::Released;
    let stored = match spent.as_mut().and_then(|spent| spent.upload.take()) {
        Some(upload) if is_released => Some(finish_upload(input, upload).await),
        _ => None,
    };
    let spent = spent.as_ref();
    let was_refused = spent.is_none() && matches!(ending.outcome, Outcome::Refused | Outcome::Blocked);
    let unused_approvals = if was_refused { unused_approvals(input).await } else { Vec::new() };
    let receipt = receipt(input, notes, spent, stored, unused_approvals, &ending, evidence);
    let committing = async { commit(input, spent, receipt.as_ref().map_err(Clone::clone)?).await };
    // The two run side by side, because a cancelled job has ten seconds for both.
    let (committed, ()) = tokio::join!(committing, input.runner.clean_up());
    match &committed {
        Err(failure) if spent.is_some() => {
            ending.failure = Some(Reason::ReceiptNotCommitted.because(format!(
                "The release ended `{}`, but its receipt is not in the ledger yet; the `record` job commits the copy \
                 that this job leaves in its artifact. If that fails too, re-run only that job. {failure}",
                ending.outcome
            )));
            ending.outcome = Outcome::Failed;
        }
        Err(failure) => warn(console, failure),
        Ok(_) => {}
    }
    let entry = committed.as_ref().ok().and_then(Option::as_ref);
    ending.receipt_url = entry.and_then(|entry| input.platform.entry_url(entry));
    // The ledger keeps no step output, and signing drops it, but the report shows the end of a failed step's.
    let Evidence { deployment, verification, rollback, .. } = evidence.clone();
    let shown = receipt.ok().map(|receipt| Receipt { deployment, verification, rollback, ..receipt });
    let conclusion = Conclusion {
        subject: &input.subject,
        digest: &input.digest,
        ending: &ending,
        plan: input.plan.as_ref().ok(),
        receipt: shown.as_ref(),
        entry,
        is_news: !matches!(committed, Ok(None)),
        displaced: match spent {
            Some(spent) if is_released => &spent.displaced,
            _ => &[],
        },
    };
    input.platform.publish(conclusion).await;
    ending
}

/// Ends a step that leaves the release, with the lock held, to the workflow's own steps.
///
/// Before a rollback, the receipt that is true so far goes into the handover. `record` commits it unless a second
/// `finish` comes.
pub(super) async fn pause(
    input: &ReleaseInput,
    notes: &ReceiptNotes,
    spent: &SpentGrant,
    ending: Ending,
    evidence: &Evidence,
) -> Ending {
    let console = input.runner.console();
    let ending = ready_to_show(input, ending, evidence);
    if ending.outcome == Outcome::RollingBack {
        let so_far = Ending::new(Outcome::Failed, ending.failure.clone());
        receipt(input, notes, Some(spent), None, Vec::new(), &so_far, evidence)
            .and_then(|receipt| input.handover.keep_receipt(input.platform.attempt(), &receipt))
            .unwrap_or_else(|failure| warn(console, &failure));
    }
    let release = if ending.outcome == Outcome::RollingBack { "earlier release" } else { "approved release" };
    console.say(&format!(
        "The {release} is in `{}`, for the workflow's own steps to deploy. The lock is held until `finish`.",
        Handoff::FILES_FOLDER
    ));
    input.runner.clean_up().await;
    ending
}

/// Waits for the copy to the build store. The release stands if that fails, so the error is only advice for the report.
async fn finish_upload(input: &ReleaseInput, upload: Upload) -> Result<StoredCopy, String> {
    let failure = match upload.finish(input.runner.cancel()).await {
        Ok(copy) => return Ok(copy),
        Err(failure) => failure,
    };
    let expiry =
        input.runner.cancel().run_until_cancelled(input.platform.artifact_expiry(&input.digest)).await.flatten();
    let until = expiry.map_or("it expires".into(), |time| time.strftime("%F").to_string());
    let advice = input.runner.console().masked(&format!(
        "{failure} The run's artifact lasts until {until}; after that this release cannot be rolled back to, promoted \
         or restored. Give the release job `packages: write`, or correct `store` and `registries`, and then release \
         with `redeploy: true`."
    ));
    input.runner.console().annotate("warning", &[("title", "The built files are not in the store")], &advice);
    Err(advice)
}

/// Reads who approved a release that is refused. It is asked anew, since many refusals come before the first reading.
async fn unused_approvals(input: &ReleaseInput) -> Vec<Review> {
    let console = input.runner.console();
    let reading = input.runner.cancel().run_until_cancelled(input.grants.approvals(input.plan.as_ref().ok())).await;
    let approvals = reading.and_then(|read| read.inspect_err(|failure| warn(console, failure)).ok());
    receipts::masked_reviews(console, approvals.unwrap_or_default())
}

fn receipt(
    input: &ReleaseInput,
    notes: &ReceiptNotes,
    spent: Option<&SpentGrant>,
    stored: Option<Result<StoredCopy, String>>,
    unused_approvals: Vec<Review>,
    ending: &Ending,
    evidence: &Evidence,
) -> Result<Receipt> {
    let plan = input.plan.as_ref().ok();
    let mut receipt =
        receipts::draft(&input.subject, &input.digest, plan, ending, evidence, input.platform.step_name());
    receipt.rejections = receipts::masked_reviews(input.runner.console(), notes.rejections.clone());
    receipt.unused_approvals = unused_approvals;
    receipt.shipment = notes.shipment.clone();
    if let Some(spent) = spent {
        receipt.started = Some(spent.started.clone());
        receipt.before = spent.before.clone();
        receipt.effect = Some(spent.effect.clone());
        receipt.target = Some(spent.target.clone());
    }
    match stored {
        Some(Ok(copy)) => receipt.store = Some(copy),
        Some(Err(advice)) => receipt.store_failure = Some(advice),
        None => {}
    }
    if let (Some(key), Some(plan)) = (&notes.signing_key, plan) {
        key.sign(&mut receipt, &plan.builds)?;
    }
    Ok(receipt)
}

/// Commits a receipt. It goes into the handover first, where `record` finds it if this job cannot finish.
async fn commit(input: &ReleaseInput, spent: Option<&SpentGrant>, receipt: &Receipt) -> Result<Option<EntryRef>> {
    if receipt.failure.as_ref().is_some_and(|failure| failure.reason == Reason::PlanEnded) {
        return Ok(None);
    }
    let attempt = input.platform.attempt();
    if let Err(failure) = input.handover.keep_receipt(attempt, receipt) {
        warn(input.runner.console(), &failure);
    }
    let mut view = match spent {
        Some(spent) => spent.view.clone(),
        None => input.archive.ledger().view_of(&input.subject.target(), Some(&input.digest)).await?,
    };
    let entry = receipts::commit(input.archive.ledger(), &mut view, receipt).await?;
    input.handover.drop_receipt(attempt);
    Ok(entry)
}

/// Masks an ending, and adds the release's digest and address to it.
fn ready_to_show(input: &ReleaseInput, ending: Ending, evidence: &Evidence) -> Ending {
    let mut ending = ending.masked(|text| input.runner.console().masked(text));
    ending.digest = Some(input.digest.clone());
    ending.url = final_url(evidence.deployment.as_ref(), evidence.rollback.as_ref());
    ending
}
