//! Checks that each gate result which a plan reuses is in the receipt that it names, and is for the same inputs.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use jiff::SignedDuration;

use super::inputs::Tested;
use super::offer;
use crate::evidence::{GateResult, Plan, Result};
use crate::ledger::View;
use crate::release::live::Archive;

/// A plan is dated when its last step has ended, which can be this long after it took a result. It is GitHub's default
/// limit on a job.
const LONGEST_PLAN_JOB: SignedDuration = SignedDuration::from_hours(6);

/// Returns the name of a gate whose result the plan was not entitled to reuse, or that its receipt does not hold.
pub async fn false_claim(plan: &Plan, tested: &Tested, archive: &Archive, view: &View) -> Result<Option<String>> {
    let claims = Vec::from_iter(plan.gates.iter().filter_map(|gate| Some((gate, gate.reused_from.as_ref()?))));
    if claims.is_empty() {
        return Ok(None);
    }
    let files = tested.files().await?;
    let taken_at = plan.created_at.checked_sub(LONGEST_PLAN_JOB).unwrap_or(plan.created_at);
    let mut receipts = BTreeMap::new();
    for (claimed, origin) in claims {
        let name = &claimed.step.name;
        let found = match receipts.entry(origin.receipt.sequence) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => slot.insert(archive.receipt_numbered(view, origin.receipt.sequence).await?),
        };
        let offered =
            found.as_ref().and_then(|(entry, receipt)| offer::result_for(tested, name, entry, receipt, taken_at));
        let given = tested.hash(files, name, &plan.images, &plan.builds);
        let has_same_inputs = claimed.inputs.as_ref().is_some_and(|inputs| Some(&inputs.given) == given.as_ref());
        // The field `why` is not compared, because two plans can select one gate for different reasons.
        let is_as_offered = |offered: GateResult| GateResult { why: claimed.why.clone(), ..offered } == *claimed;
        if !has_same_inputs || !offered.is_some_and(is_as_offered) {
            return Ok(Some(name.clone()));
        }
    }
    Ok(None)
}
