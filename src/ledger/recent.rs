//! The receipts that a ledger's head names, which can be chosen among without reading any of them.

use jiff::Timestamp;

use super::entry::{Body, Entry, parse_versioned};
use super::layout;
use super::view::{Ledger, View};
use crate::evidence::{CommitId, EntryRef, Outcome, Receipt, Result, Started};
use crate::support::sha256_hex;

/// What the head says of one receipt.
pub struct ListedReceipt<'a> {
    pub sequence: u64,
    pub time: Timestamp,
    pub environment: &'a str,
    pub commit: &'a CommitId,
    pub pull_request: Option<u64>,
    pub is_released: bool,
    /// Whether its release is live in an environment that everyone shares.
    pub is_live: bool,
}

impl View {
    /// Lists the receipts of all live releases, and then the latest receipts. One may appear twice.
    pub fn listed_receipts(&self) -> impl Iterator<Item = ListedReceipt<'_>> {
        let live = self.head.environments.values().flat_map(|target| {
            target.live.iter().map(|live| ListedReceipt {
                sequence: live.receipt,
                time: live.at,
                environment: &target.environment,
                commit: &live.commit,
                pull_request: live.pull_request,
                is_released: true,
                is_live: target.pull_request.is_none(),
            })
        });
        let latest = self.head.recent.iter().map(|recent| ListedReceipt {
            sequence: recent.sequence,
            time: recent.time,
            environment: &recent.environment,
            commit: &recent.commit,
            pull_request: recent.pull_request,
            is_released: recent.outcome == Outcome::Released,
            is_live: false,
        });
        live.chain(latest)
    }
}

impl Ledger {
    /// Reads the entry with this number. Returns None if there is none, or if it is no receipt.
    pub async fn receipt_numbered(&self, view: &View, sequence: u64) -> Result<Option<(EntryRef, Receipt)>> {
        let decode = |bytes: &[u8]| Ok((sha256_hex(bytes), parse_versioned(bytes, |entry: &Entry| entry.format)?));
        let found = self.load(view.tip.as_ref(), &layout::entry(sequence), decode).await?;
        Ok(found.and_then(|(hash, entry)| match entry.body {
            Body::Receipt(receipt) | Body::Amendment(receipt) => Some((EntryRef { sequence, hash }, *receipt)),
            Body::Started(_) | Body::Watch(_) => None,
        }))
    }

    /// Reads the entry with this number, and when it was written. Returns None unless it starts a deploy to the
    /// view's target.
    pub async fn started_numbered(&self, view: &View, sequence: u64) -> Result<Option<(Timestamp, Started)>> {
        let decode = |bytes: &[u8]| parse_versioned(bytes, |entry: &Entry| entry.format);
        let found = self.load(view.tip.as_ref(), &layout::entry(sequence), decode).await?;
        let Some(Entry { time, body: Body::Started(started), .. }) = found else { return Ok(None) };
        let is_here = layout::target_key(&started.subject.target()) == layout::target_key(&view.state.target());
        Ok(is_here.then_some((time, *started)))
    }
}
