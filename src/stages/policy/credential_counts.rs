//! Remembers which credentials have been seen, without keeping their values.

use std::collections::HashMap;

use sha2::{Digest, Sha256};

const MAX_CREDENTIALS: usize = 100_000;

/// Counts how often each credential has been seen. One past the limit is not remembered, so it later counts as new.
#[derive(Default)]
pub(super) struct CredentialCounts(HashMap<[u8; 32], u64>);

impl CredentialCounts {
    pub(super) fn add(&mut self, value: &[u8]) {
        if self.0.len() < MAX_CREDENTIALS {
            *self.0.entry(key(value)).or_default() += 1;
        }
    }

    pub(super) fn contains(&self, value: &[u8]) -> bool {
        self.0.contains_key(&key(value))
    }

    /// Uses up one occurrence of `value`, and says whether there was one.
    pub(super) fn take(&mut self, value: &[u8]) -> bool {
        match self.0.get_mut(&key(value)) {
            Some(left) if *left > 0 => {
                *left -= 1;
                true
            }
            _ => false,
        }
    }
}

/// Hashes a value without its white space, so that a key stays the same when its indent or line endings change.
fn key(value: &[u8]) -> [u8; 32] {
    value.split(u8::is_ascii_whitespace).fold(Sha256::new(), Digest::chain_update).finalize().into()
}
