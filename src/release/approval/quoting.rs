//! Finds out which plan a reviewer's comment is about.

use crate::evidence::SHORT_DIGITS;
use crate::support::is_hex;

/// The digest that a comment quotes.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum QuotedDigest {
    None,
    /// It quotes this plan's digest, and no other.
    Ours,
    /// It quotes this other digest, whatever else it holds.
    Other(String),
}

/// Reads a comment. A word of 12 or 64 hex digits quotes a digest, unless it is the start of one of the plan's commits.
/// The plan's own digest may be quoted with any number of digits from 12 up.
pub(super) fn quoted_digest(comment: &str, digest: &str, commits: &[&str]) -> QuotedDigest {
    let comment = comment.to_lowercase();
    let words = comment.split(|letter: char| !letter.is_ascii_alphanumeric());
    let mut quoted = QuotedDigest::None;
    for hash in words.filter(|word| word.len() >= SHORT_DIGITS && is_hex(word)) {
        if digest.starts_with(hash) {
            quoted = QuotedDigest::Ours;
        } else if matches!(hash.len(), SHORT_DIGITS | 64) && !commits.iter().any(|commit| commit.starts_with(hash)) {
            return QuotedDigest::Other(hash.into());
        }
    }
    quoted
}
