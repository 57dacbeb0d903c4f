//! Checking a whole ledger, offline: its chain, its rules, its derived files, its git history and its signatures.

mod chain;
mod history;
mod listing;
mod replay;
mod signatures;

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::entry::EntryFields;
use super::snapshot::Snapshot;
use super::state::Head;
use super::{layout, objects};
use crate::evidence::{EntryRef, Reason, Result};
use chain::HashChain;
use listing::Listing;
use replay::Replay;
pub use signatures::{SignaturePolicy, Signatures};

/// What a caller knows about the ledger from elsewhere.
#[derive(Default)]
pub struct Expectations<'a> {
    /// Hashes of entries, or their beginnings, that were noted somewhere else.
    pub hashes: &'a [String],
    pub signatures: Option<SignaturePolicy<'a>>,
    /// Another copy, with its name, which may be longer or shorter but must not differ.
    pub copy: Option<(&'a str, &'a Snapshot)>,
}

/// The kinds of damage that a ledger can have.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    Edited,
    Removed,
    Reordered,
    Inserted,
    Forked,
    Unreadable,
    /// The entry is in the chain, but could not have been appended.
    Rule,
    Signature,
    History,
    /// The clone does not have the whole history.
    Shallow,
    Derived,
    Stray,
    /// No entry has a hash that was expected.
    Expected,
    /// The checked-out files are not the committed ones.
    Uncommitted,
}

/// One thing that is wrong with a ledger.
#[derive(Debug, Clone, Serialize)]
pub struct Problem {
    pub fault: Fault,
    pub entry: Option<u64>,
    /// One inert line.
    pub message: String,
}

impl Problem {
    pub fn new(fault: Fault, message: &str) -> Self {
        Self { fault, entry: None, message: crate::support::inert(message) }
    }

    /// `what` continues a sentence that begins with the entry.
    fn at(sequence: u64, fault: Fault, what: &str) -> Self {
        Self { entry: Some(sequence), ..Self::new(fault, &format!("entry {sequence} {what}")) }
    }
}

/// The result of verifying a ledger.
#[derive(Debug)]
pub struct Audit {
    /// As `head.json` states it.
    pub last: Option<EntryRef>,
    pub entries: u64,
    /// The entries that had the expected hashes.
    pub expected: Vec<EntryRef>,
    pub signatures: Option<Signatures>,
    /// The first bad entry comes first. The ledger is valid only if there are none.
    pub problems: Vec<Problem>,
}

impl Snapshot {
    /// An error means that the ledger could not be checked at all.
    pub fn verify(&self, expectations: &Expectations) -> Result<Audit> {
        // Without a head that this version can read, nothing else can be judged by the format's rules.
        let head = self.head()?;
        let listing = Listing::of(self)?;
        let (history, audit) = std::thread::scope(|threads| {
            let history = threads.spawn(|| history::check(self, &listing.entries));
            let audit = self.check_files(&head, &listing, expectations);
            (history.join(), audit)
        });
        let mut audit = audit?;
        audit.problems.extend(history.map_err(|_| Reason::GitFailed.because("the history's check stopped"))??);
        audit.problems.extend(listing.strays);
        audit.problems.sort_by_key(|problem| problem.entry.unwrap_or(u64::MAX));
        Ok(audit)
    }

    fn check_files(&self, head: &Head, listing: &Listing, expectations: &Expectations) -> Result<Audit> {
        let (mut chain, mut replay) = (HashChain::default(), Replay::new());
        let (mut signatures, mut unsigned) = (Signatures::default(), Vec::new());
        let mut expected = Vec::<EntryRef>::new();
        objects::read(&self.repo, &listing.entries, |index, object| {
            let bytes = object.file().unwrap_or_default();
            let hash = Sha256::digest(bytes);
            let this = EntryRef { sequence: index as u64 + 1, hash: hex::encode(hash) };
            let facts = object.file().and_then(EntryFields::parse);
            chain.push(hash.into(), bytes, &facts);
            if let Ok(facts) = &facts {
                replay.fold(facts, &this);
                if let Some(policy) = &expectations.signatures {
                    unsigned.extend(policy.check(facts, bytes, this.sequence, &mut signatures));
                }
            }
            if expectations.hashes.iter().any(|wanted| this.hash.starts_with(wanted)) {
                expected.push(this);
            }
        })?;

        // A broken link also breaks a rule, and whatever is derived from there on; only the cause is told.
        let faults = [chain.first_break(head, listing.has_gap), replay.broken_rule.take()];
        let mut problems = match faults.into_iter().flatten().min_by_key(|problem| problem.entry) {
            Some(cause) => vec![cause],
            None => replay.compare(self, head, &listing.derived)?,
        };
        problems.extend(unsigned);
        for wanted in expectations.hashes {
            if !expected.iter().any(|entry| entry.hash.starts_with(wanted)) {
                let causes = "the ledger was rewritten or cut short, or this clone needs a `git fetch`. Check too that \
                              you gave the ledger entry's hash, and not the plan's digest";
                problems.push(Problem::new(Fault::Expected, &format!("no entry has the hash {wanted}: {causes}")));
            }
        }
        if let Some((name, copy)) = expectations.copy {
            problems.extend(fork(listing, name, copy)?);
        }
        let entries = listing.entries.len() as u64;
        let signatures = expectations.signatures.as_ref().map(|_| signatures);
        Ok(Audit { last: head.last.clone(), entries, expected, signatures, problems })
    }
}

fn fork(ours: &Listing, name: &str, copy: &Snapshot) -> Result<Option<Problem>> {
    let differs = ours.entries.iter().zip(&Listing::of(copy)?.entries).position(|(ours, theirs)| ours != theirs);
    Ok(differs.map(|index| {
        let sequence = index as u64 + 1;
        Problem::at(sequence, Fault::Forked, &format!("is forked: {name} has another {}", layout::entry(sequence)))
    }))
}
