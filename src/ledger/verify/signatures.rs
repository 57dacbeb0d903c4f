//! Which receipts must be signed, and whether they are.

use serde::Serialize;
use serde_json::Value;

use super::{Fault, Problem};
use crate::ledger::entry::{EntryFields, Kind, parse};
use crate::ledger::{PublicKey, attestation, layout};

/// Which receipts must be signed, and by which keys.
pub struct SignaturePolicy<'a> {
    pub keys: &'a [PublicKey],
    /// Earlier entries are not looked at.
    pub from_entry: u64,
    /// If there are any, other environments' entries are not looked at.
    pub environments: &'a [String],
}

/// How many receipts were found signed.
#[derive(Debug, Default, Serialize)]
pub struct Signatures {
    pub verified: u64,
    /// The receipts that needed no signature.
    pub unsigned: Vec<Unsigned>,
}

/// Receipts that need no signature for one reason.
#[derive(Debug, Serialize)]
pub struct Unsigned {
    pub why: &'static str,
    pub entries: Vec<u64>,
}

impl SignaturePolicy<'_> {
    /// `written_by` plays no part, since a forger could choose it: what a receipt claims decides.
    pub(super) fn check(
        &self,
        entry: &EntryFields,
        bytes: &[u8],
        sequence: u64,
        tally: &mut Signatures,
    ) -> Option<Problem> {
        if entry.kind == Kind::Started {
            return None;
        }
        let body = &entry.body;
        let is_named = |name: &String| layout::environment_key(name) == layout::environment_key(&body.environment);
        let why = if sequence < self.from_entry {
            "not checked: before the first entry that must be signed"
        } else if !self.environments.is_empty() && !self.environments.iter().any(is_named) {
            "not checked: of an environment that need not sign"
        } else if entry.kind == Kind::Watch {
            "unsigned: written by `watch`, which has no key and deploys nothing"
        } else if body.attestation.is_some() {
            let receipt = parse::<Value>(bytes).ok().and_then(|mut entry| Some(entry.get_mut("body")?.take()));
            let checked = attestation::check(receipt.unwrap_or_default(), self.keys);
            tally.verified += u64::from(checked.is_ok());
            return checked.err().map(|what| Problem::at(sequence, Fault::Signature, what));
        } else if body.started.is_none() {
            "unsigned: nothing was deployed, and only a deploy's job has the key"
        } else if entry.kind == Kind::Receipt && body.only_frees_lock() {
            "unsigned: closed as interrupted, which another job may do without the key"
        } else {
            let what = "is the receipt of a deploy or teardown, and is not signed; if signing began later, use `--signed-from`";
            return Some(Problem::at(sequence, Fault::Signature, what));
        };
        match tally.unsigned.iter_mut().find(|group| group.why == why) {
            Some(group) => group.entries.push(sequence),
            None => tally.unsigned.push(Unsigned { why, entries: vec![sequence] }),
        }
        None
    }
}
