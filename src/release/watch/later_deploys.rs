//! Reads from the ledger when deploys ran on a target after one of its releases.

use jiff::Timestamp;

use super::checks::Check;
use crate::evidence::{Outcome, Result};
use crate::ledger::{Ledger, View};
use crate::stages::deploy::LaterDeploys;

/// Each entry costs a request, so no more than this many are searched.
const MAX_ENTRIES: usize = 200;

/// Searches back from the target's last deploy to a check's release, or until a deploy began before `since`.
pub(super) async fn read(ledger: &Ledger, view: &View, check: &Check<'_>, since: Timestamp) -> Result<LaterDeploys> {
    let latest = view.state.latest_deploy().unwrap_or(0);
    let mut entries = (check.release.entry.sequence + 1..=latest).rev();
    let (mut periods, mut searched_until) = (Vec::new(), Timestamp::MAX);
    for sequence in entries.by_ref().take(MAX_ENTRIES) {
        let Some((began_at, started)) = ledger.started_numbered(view, sequence).await? else { continue };
        let receipt = ledger.find_receipt(view, &started.digest).await?.map(|(_, receipt)| receipt);
        // A refused deploy ran no step. A killed one may get its receipt days later, but no step runs past the deadline.
        let ended_at = receipt.filter(|receipt| receipt.outcome != Outcome::Refused).map(|receipt| receipt.ended_at);
        periods.extend(ended_at.map(|ended_at| began_at..=ended_at.min(started.holder.deadline)));
        if began_at <= since {
            return Ok(LaterDeploys { periods, unknown_before: None });
        }
        searched_until = began_at;
    }
    Ok(LaterDeploys { periods, unknown_before: entries.next().map(|_| searched_until) })
}
