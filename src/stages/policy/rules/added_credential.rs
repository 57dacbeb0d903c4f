//! A credential that a file did not hold before, or one in a new file's name.

use std::collections::HashMap;

use bstr::ByteSlice;
use sha2::{Digest, Sha256};

use crate::evidence::{ChangeKind, RepoPath, Result, Verdict, find_credentials};
use crate::repo::mode;
use crate::stages::policy::contents::{new_blob, old_blob};
use crate::stages::policy::windows::each_window;
use crate::stages::policy::{Case, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    id: "added_credential",
    verdict: Verdict::Block,
    remedy: "Revoke it, since it is in the history now, and remove it. List a fixture in `policy.allow_credentials`.",
    check,
};

const MAX_PER_FILE: u64 = 10;
const MAX_EARLIER: usize = 100_000;
const MAX_MASKS: usize = 10_000;
const MIN_MASK_BYTES: usize = 16;

fn check<'a>(case: &Case<'a>) -> Result<Vec<Hit<'a>>> {
    let allowed = |path: &RepoPath| case.change.config.policy.allow_credentials.matches(&path.0);
    let mut hits = Vec::new();
    // The old side of each suspect, where it counts, and then its new side.
    let mut sides = Vec::new();
    for file in case.files().filter(|file| file.mode != mode::ABSENT && !allowed(&file.path)) {
        if matches!(file.status, ChangeKind::Added | ChangeKind::Renamed) {
            for found in find_credentials(&file.path.0, 0) {
                let value = &file.path.0[found.at];
                remember(case, value);
                if !file.old_path.as_ref().is_some_and(|old| old.0.contains_str(value)) {
                    hits.push(Hit::on(file, format!("The file's name holds {}", found.kind)));
                }
            }
        }
        let was_allowed = file.old_path.as_ref().is_some_and(allowed);
        if was_allowed || case.contents.new_side(file).is_some_and(|new| new.has_credential) {
            let Some(new) = new_blob(file) else { continue };
            sides.extend(old_blob(file).filter(|_| !was_allowed).map(|old| (old, None)));
            sides.push((new, Some(file)));
        }
    }
    let blobs: Vec<&str> = sides.iter().map(|(blob, _)| *blob).collect();
    let (mut earlier, mut buffer) = (Earlier::default(), Vec::new());
    case.change.repo.read_blobs(&blobs, |index, _, blob| {
        let Some(file) = sides[index].1 else {
            return each_window(blob, &mut buffer, |window| window.credentials(|_, _, value| earlier.add(value)));
        };
        let mut earlier = std::mem::take(&mut earlier);
        let mut count = 0;
        each_window(blob, &mut buffer, |window| {
            window.credentials(|line, kind, value| {
                if earlier.take(value) {
                    return;
                }
                remember(case, value);
                count += 1;
                if count <= MAX_PER_FILE {
                    hits.push(Hit { line: Some(line), ..Hit::on(file, format!("This line adds {kind}")) });
                }
            });
        })?;
        if count > MAX_PER_FILE {
            hits.push(Hit::on(file, format!("The file adds {} more credentials", count - MAX_PER_FILE)));
        }
        Ok(())
    })?;
    Ok(hits)
}

/// A private key is masked line by line, as a program would print it.
fn remember(case: &Case, value: &[u8]) {
    let value = String::from_utf8_lossy(value).replace("\\n", "\n");
    let is_key = value.starts_with('-');
    let parts = value.split(|letter: char| is_key && !letter.is_ascii_alphanumeric() && !"+/=".contains(letter));
    let mut masks = case.credentials.borrow_mut();
    let room = MAX_MASKS.saturating_sub(masks.len());
    masks.extend(parts.filter(|part| part.len() >= MIN_MASK_BYTES).take(room).map(str::to_owned));
}

/// How often a file's old side held each credential. One that there was no room for counts as added.
#[derive(Default)]
struct Earlier(HashMap<[u8; 32], u64>);

impl Earlier {
    fn add(&mut self, value: &[u8]) {
        if self.0.len() < MAX_EARLIER {
            *self.0.entry(Self::key(value)).or_default() += 1;
        }
    }

    fn take(&mut self, value: &[u8]) -> bool {
        self.0.get_mut(&Self::key(value)).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
    }

    /// Indenting a key, or changing its line endings, does not make it another.
    fn key(value: &[u8]) -> [u8; 32] {
        value.split(u8::is_ascii_whitespace).fold(Sha256::new(), Digest::chain_update).finalize().into()
    }
}
