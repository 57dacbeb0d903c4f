//! A hash of all that can change what a component is. Ledgers store it, so the recipe must never change.

use std::collections::{BTreeMap, BTreeSet};

use sha2::{Digest, Sha256};

use super::components::{Owners, with_needs};
use crate::config::Config;
use crate::evidence::Result;
use crate::repo::{Repo, mode};

/// For each component, a hash of its files, those of what it needs, and those that no component owns.
///
/// A set of files hashes as `mode id path\0` for each, in git's order. A component hashes as the unowned set's hash, then
/// the distinct hashes of its own set and its needs' sets in ascending order, so that no name or order of keys counts.
pub fn contents(repo: &Repo, config: &Config, commit: &str) -> Result<BTreeMap<String, String>> {
    let components = &config.components;
    let (mut owned, mut unowned) = (vec![Sha256::new(); components.len()], Sha256::new());
    let owners = Owners::among(components);
    repo.walk(commit, |entry| {
        if entry.mode == mode::FOLDER || config.ignore.matches(entry.path) {
            return;
        }
        let record = [entry.mode.as_bytes(), b" ", entry.id.as_bytes(), b" ", entry.path, b"\0"].concat();
        let mut has_owner = false;
        for owner in owners.of(entry.path) {
            owned[owner].update(&record);
            has_owner = true;
        }
        if !has_owner {
            unowned.update(&record);
        }
    })?;
    let owned: Vec<[u8; 32]> = owned.into_iter().map(|files| files.finalize().into()).collect();
    let shared = Sha256::new_with_prefix(unowned.finalize());
    let content = |index| {
        let sets: BTreeSet<_> = with_needs(components, index).into_iter().map(|part| owned[part]).collect();
        hex::encode(sets.into_iter().fold(shared.clone(), Digest::chain_update).finalize())
    };
    Ok(components.keys().enumerate().map(|(index, name)| (name.clone(), content(index))).collect())
}
