//! Finding the first entry at which the hash chain breaks, and telling what was done to it.

use bstr::ByteSlice;
use sha2::{Digest, Sha256};

use super::{Fault, Problem};
use crate::evidence::is_sha256;
use crate::ledger::entry::EntryFields;
use crate::ledger::state::Head;

type Hash = [u8; 32];

/// The hash of each entry, and what each says of the one before.
#[derive(Default)]
pub(super) struct HashChain(Vec<Link>);

struct Link {
    hash: Hash,
    /// Or why the entry cannot be read.
    claim: Result<Claim, String>,
    /// Where it names the wrong predecessor: the hash that it would have if it named the right one.
    mended: Option<Box<Hash>>,
}

#[derive(Clone, Copy)]
struct Claim {
    sequence: u64,
    previous: Option<Hash>,
}

impl HashChain {
    pub(super) fn push(&mut self, hash: Hash, bytes: &[u8], facts: &Result<EntryFields, String>) {
        let claim =
            |facts: &EntryFields| Claim { sequence: facts.sequence, previous: facts.previous.as_deref().map(decode) };
        let claim = facts.as_ref().map(claim).map_err(Clone::clone);
        let misnamed = self.0.last().filter(|last| claim.as_ref().is_ok_and(|claim| claim.previous != Some(last.hash)));
        let mended = misnamed.and_then(|last| hash_if_it_followed(bytes, &last.hash)).map(Box::new);
        self.0.push(Link { hash, claim, mended });
    }

    pub(super) fn first_break(&self, head: &Head, has_gap: bool) -> Option<Problem> {
        let length = self.0.len() as u64;
        let broken = (1..).zip(&self.0).find_map(|(place, link)| {
            self.fault_at(place, link, head).map(|(fault, what)| Problem::at(place, fault, &what))
        });
        let cut = || (has_gap || head.length() > length).then(|| Problem::at(length + 1, Fault::Removed, REMOVED));
        broken.or_else(cut)
    }

    /// Every entry before `place` is sound.
    fn fault_at(&self, place: u64, link: &Link, head: &Head) -> Option<(Fault, String)> {
        let recorded = self.recorded_for(place, head);
        let disowned = recorded.is_some_and(|recorded| recorded != link.hash);
        let claim = match &link.claim {
            Ok(claim) => claim,
            Err(why) if disowned => return Some((Fault::Edited, format!("was edited or lost, and {why}"))),
            Err(why) => return Some((Fault::Unreadable, why.clone())),
        };
        let follows = claim.previous == self.link(place - 1).map(|before| before.hash);
        if claim.sequence != place && !follows {
            return Some(self.misplaced(place, claim.sequence));
        }
        if !follows {
            return Some(match self.place_of(claim.previous).filter(|earlier| *earlier < place) {
                Some(earlier) => (Fault::Forked, format!("is forked: it follows entry {earlier}, as another does")),
                None => (Fault::Edited, "was edited: it does not name the hash of the entry before it".into()),
            });
        }
        if claim.sequence != place {
            return Some((Fault::Edited, format!("was edited: it calls itself entry {}", claim.sequence)));
        }
        if place > head.length() {
            return Some((Fault::Inserted, format!("was inserted: head.json ends at entry {}", head.length())));
        }
        if disowned { self.blame(place, link, claim, head) } else { None }
    }

    /// The link from this entry to the next is broken. None if that is the next one's fault.
    fn blame(&self, place: u64, link: &Link, claim: &Claim, head: &Head) -> Option<(Fault, String)> {
        let Some((next, Ok(its))) = self.link(place + 1).map(|next| (next, &next.claim)) else {
            return Some((Fault::Edited, "was edited, or else head.json was: it has another hash for it".into()));
        };
        if its.previous == claim.previous && next.hash != link.hash {
            return Some(if its.sequence == place {
                (Fault::Inserted, format!("was inserted: the next file is entry {place} as well"))
            } else {
                (Fault::Forked, "is forked: it and the next entry follow the same one".into())
            });
        }
        let next_was_edited =
            next.mended.as_deref().is_some_and(|hash| Some(*hash) == self.recorded_for(place + 1, head));
        if its.sequence != place + 1 || next_was_edited || self.place_of(its.previous).is_some() {
            return None;
        }
        let next_is_sound = self.recorded_for(place + 1, head) == Some(next.hash);
        let doubt = if next_is_sound { "" } else { ", though that entry is in doubt too" };
        Some((Fault::Edited, format!("was edited: entry {} has another hash for it{doubt}", place + 1)))
    }

    fn misplaced(&self, place: u64, claimed: u64) -> (Fault, String) {
        let elsewhere = (1..).zip(&self.0).find(|(_, link)| link.claim.as_ref().is_ok_and(|its| its.sequence == place));
        match elsewhere {
            _ if claimed < place => (Fault::Inserted, format!("was inserted: its file holds a second entry {claimed}")),
            Some((at, _)) => (Fault::Reordered, format!("was reordered: it is in the file of entry {at}")),
            None => (Fault::Removed, format!("was removed: its file holds entry {claimed}")),
        }
    }

    /// What the next entry, or else the head, says that this entry's hash is.
    fn recorded_for(&self, place: u64, head: &Head) -> Option<Hash> {
        match self.link(place + 1) {
            Some(next) => next.claim.as_ref().ok().map(|claim| claim.previous.unwrap_or(NO_HASH)),
            None => head.last.as_ref().filter(|last| last.sequence == place).map(|last| decode(&last.hash)),
        }
    }

    fn link(&self, place: u64) -> Option<&Link> {
        self.0.get(usize::try_from(place).ok()?.checked_sub(1)?)
    }

    fn place_of(&self, hash: Option<Hash>) -> Option<u64> {
        (1..).zip(&self.0).find(|(_, link)| Some(link.hash) == hash).map(|(place, _)| place)
    }
}

const REMOVED: &str = "was removed: its file is missing";
/// Stands for text that is not a hash, and so matches no entry.
const NO_HASH: Hash = [0; 32];

fn decode(text: &str) -> Hash {
    let mut hash = NO_HASH;
    if is_sha256(text) && hex::decode_to_slice(text, &mut hash).is_ok() { hash } else { NO_HASH }
}

/// An edit to an entry and one to the next entry's `previous` break the same link. This tells them apart.
fn hash_if_it_followed(bytes: &[u8], previous: &Hash) -> Option<Hash> {
    const FIELD: &str = "\"previous\": \"";
    let (before, rest) = bytes.split_at(bytes.find(FIELD)? + FIELD.len());
    Some(Sha256::digest([before, hex::encode(previous).as_bytes(), rest.get(64..)?].concat()).into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::EntryRef;
    use crate::support::sha256_hex;

    #[test]
    fn any_changed_byte_is_blamed_on_its_own_entry() {
        let (mut entries, mut head) = (Vec::new(), Head::empty());
        for sequence in 1..=3 {
            let entry = serde_json::json!({
                "format": 1, "sequence": sequence, "previous": head.last.map(|last| last.hash),
                "time": "2027-01-01T00:00:00Z", "kind": "receipt",
                "body": {
                    "digest": "", "repository": "a/b", "event": "push", "branch": "main", "run_id": 1,
                    "run_attempt": 1, "environment": "e", "commit": "c", "author": "a", "unread": [1.5, null],
                },
            });
            let text = format!("{entry:#}\n");
            head.last = Some(EntryRef { sequence, hash: sha256_hex(&text) });
            entries.push(text.into_bytes());
        }
        let blamed = |entries: &[Vec<u8>]| {
            let mut chain = HashChain::default();
            entries
                .iter()
                .for_each(|bytes| chain.push(Sha256::digest(bytes).into(), bytes, &EntryFields::parse(bytes)));
            chain.first_break(&head, false).and_then(|problem| problem.entry)
        };
        assert_eq!(blamed(&entries), None);
        for (index, entry) in entries.iter().enumerate() {
            for (offset, byte) in entry.iter().enumerate() {
                for other in [byte ^ 1, byte ^ 0x20, 0xff, b'\\', b'\t'].into_iter().filter(|other| other != byte) {
                    let mut changed = entries.clone();
                    changed[index][offset] = other;
                    assert_eq!(blamed(&changed), Some(index as u64 + 1), "{}", changed[index].as_bstr());
                }
            }
        }
    }
}
