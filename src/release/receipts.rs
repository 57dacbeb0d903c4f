//! A release's entries in the ledger.

use jiff::Timestamp;

use crate::evidence::{
    Digest, Effect, Ending, EntryRef, Evidence, Grant, Holder, Moment, Outcome, Plan, PlanSummary, Reason, Receipt,
    Result, Review, Shipment, Started, Subject,
};
use crate::ledger::{Body, Ledger, Lock, View};
use crate::stages::scope::Sources;
use crate::step::Console;

/// Every race that is lost was won by another job, so only a fault can use these up.
pub(super) const MAX_RACES: u32 = 200;

/// Returns the entry that spends a grant and takes the lock.
pub fn started(
    plan: &Plan,
    digest: &Digest,
    grant: Grant,
    holder: Holder,
    components: Sources,
    effect: Effect,
    shipment: Option<Shipment>,
) -> Body {
    Body::Started(Box::new(Started {
        digest: digest.clone(),
        subject: plan.subject.clone(),
        tree: plan.tree.clone(),
        components,
        holder,
        grant,
        effect: Some(effect),
        shipment,
    }))
}

/// The receipt for what a job saw. The caller adds `started` and `before` if the grant was spent.
pub fn draft(
    subject: &Subject,
    digest: &Digest,
    plan: Option<&Plan>,
    ending: &Ending,
    evidence: &Evidence,
    step: &str,
) -> Receipt {
    let Evidence { grant, deployment, verification, rollback, audit, timeline, diagnosis, .. } = evidence.clone();
    Receipt {
        plan: plan.map(|plan| PlanSummary::of(plan, digest)),
        grant,
        deployment,
        verification,
        rollback,
        audit,
        timeline,
        diagnosis,
        ..Receipt::new(subject.clone(), digest, ending.outcome, ending.failure.clone(), step)
    }
}

/// The receipt for a deploy whose job ended without one. What it did to the target is unknown.
pub(super) async fn abandoned(
    ledger: &Ledger,
    view: &View,
    lock: &Lock,
    plan: Option<&Plan>,
    step: &str,
) -> Result<Receipt> {
    let message = if lock.subject.is_teardown() {
        "The job ended during a teardown and left no receipt, so the preview's state is unknown. The next teardown \
         tries again."
    } else {
        "The release job ended during its deploy and left no receipt, so the target's state is unknown. Re-run all \
         jobs to deploy again."
    };
    let ending = Ending::from(Reason::JobEnded.because(message));
    let mut receipt = draft(&lock.subject, &lock.digest, plan, &ending, &Evidence::handed_over(plan), step);
    let started = ledger.read_started(view, &lock.started).await?;
    receipt.grant = Some(started.grant);
    receipt.shipment = started.shipment;
    receipt.started = Some(lock.started.clone());
    receipt.before = view.state.last_verified();
    receipt.timeline.push(Moment { at: Timestamp::now(), what: "lock released for a job that had ended".into() });
    Ok(receipt)
}

/// Whether a receipt was written for a job that had ended, by someone who could not know what it did.
pub(super) fn is_guess(receipt: &Receipt) -> bool {
    receipt.outcome == Outcome::Interrupted && receipt.started.is_some() && receipt.deployment.is_none()
}

/// Appends a receipt, through any races. None when the ledger already knows better: the digest has a deploy that this
/// receipt is not about, or that deploy has a receipt that is no guess.
pub async fn commit(ledger: &Ledger, view: &mut View, receipt: &Receipt) -> Result<Option<EntryRef>> {
    for _ in 0..MAX_RACES {
        let holds_lock = view.state.lock.as_ref().is_some_and(|lock| Some(&lock.started) == receipt.started.as_ref());
        let body = match (view.started(), view.receipt()) {
            (started, _) if started != receipt.started => return Ok(None),
            (Some(_), Some(closing)) if !holds_lock => match ledger.read_receipt(view, &closing).await? {
                written if written == *receipt => return Ok(Some(closing)),
                written if is_guess(&written) && !is_guess(receipt) => Body::Amendment(Box::new(receipt.clone())),
                _ => return Ok(None),
            },
            _ => Body::Receipt(Box::new(receipt.clone())),
        };
        if let Some(entry) = ledger.append(view, body).await? {
            return Ok(Some(entry));
        }
    }
    Err(too_busy())
}

/// Masks the reviewers' comments, which go into the ledger for good.
pub(super) fn masked_reviews(console: &Console, mut reviews: Vec<Review>) -> Vec<Review> {
    for review in &mut reviews {
        review.comment = console.masked(&review.comment);
    }
    reviews
}

pub(super) fn too_busy() -> crate::evidence::Failure {
    Reason::LedgerUnwritable.because(format!(
        "This job tried {MAX_RACES} times to write to the ledger, and each time another job wrote first. Re-run it \
         once fewer releases are running."
    ))
}
