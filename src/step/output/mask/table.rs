//! A search for the patterns of one large secret, in little more memory than the patterns themselves take.

use std::ops::Range;

use super::patterns::{SHORTEST_PART, for_each_pattern};

/// The number of groups that the patterns are spread over is 2 to this power.
const GROUP_BITS: u32 = 18;

/// The patterns of one secret, in groups by a hash of their first bytes and sorted within each group.
///
/// Most places in a text hash to an empty group, and cost nothing more. The others take a binary search.
pub(super) struct PatternTable {
    /// Every pattern, one after the other.
    bytes: Vec<u8>,
    /// The place of each pattern in `bytes`, group by group.
    patterns: Vec<Range<u32>>,
    /// The index in `patterns` at which each group starts, and lastly the number of patterns.
    groups: Vec<u32>,
}

impl PatternTable {
    /// `secret` must be longer than [`SHORTEST_PART`], so that all its patterns are at least that long.
    pub(super) fn of(secret: &str) -> Self {
        let mut bytes = Vec::new();
        let mut patterns = Vec::new();
        let mut groups = vec![0; (1 << GROUP_BITS) + 1];
        for_each_pattern(secret, &mut |pattern| {
            let start = bytes.len() as u32;
            bytes.extend_from_slice(pattern);
            patterns.push(start..bytes.len() as u32);
        });
        let text = |pattern: &Range<u32>| slice(&bytes, pattern);
        patterns.sort_unstable_by_key(|pattern| (group_of(text(pattern)), text(pattern)));
        patterns.dedup_by_key(|pattern| text(pattern));
        for pattern in &patterns {
            groups[group_of(text(pattern)) + 1] += 1;
        }
        for group in 1..groups.len() {
            groups[group] += groups[group - 1];
        }
        Self { bytes, patterns, groups }
    }

    /// Reports the longest pattern that starts at each place in `text`.
    pub(super) fn search(&self, text: &[u8], found: &mut dyn FnMut(Range<usize>)) {
        for start in 0..text.len().saturating_sub(SHORTEST_PART - 1) {
            let rest = &text[start..];
            let group = group_of(rest);
            let candidates = &self.patterns[self.groups[group] as usize..self.groups[group + 1] as usize];
            if let Some(length) = self.longest_prefix(candidates, rest) {
                found(start..start + length);
            }
        }
    }

    /// Returns the length of the longest of the sorted `candidates` that `text` starts with.
    fn longest_prefix(&self, mut candidates: &[Range<u32>], mut text: &[u8]) -> Option<usize> {
        while !candidates.is_empty() {
            let not_after = candidates.partition_point(|pattern| slice(&self.bytes, pattern) <= text);
            let (nearest, before) = candidates[..not_after].split_last()?;
            let nearest = slice(&self.bytes, nearest);
            let shared = nearest.iter().zip(text).take_while(|(ours, theirs)| ours == theirs).count();
            if shared == nearest.len() {
                return Some(shared);
            }
            // Any prefix of the text sorts before its nearest pattern, and so is a prefix of that pattern too.
            candidates = before;
            text = &text[..shared];
        }
        None
    }
}

fn slice<'a>(bytes: &'a [u8], place: &Range<u32>) -> &'a [u8] {
    &bytes[place.start as usize..place.end as usize]
}

/// Hashes the first four bytes, by Knuth's multiplicative method.
fn group_of(text: &[u8]) -> usize {
    let first = u32::from_le_bytes([text[0], text[1], text[2], text[3]]);
    (first.wrapping_mul(0x9e37_79b1) >> (u32::BITS - GROUP_BITS)) as usize
}
