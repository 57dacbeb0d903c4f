//! Points a finding about a whole file at the first line that changed, which is in view in the pull request's diff.

use std::io::Read;

use super::files::{new_blob, old_blob};
use super::rule::Hit;
use super::windows::line_breaks;
use crate::evidence::Result;
use crate::repo::Repo;

const COMPARED_BYTES: u64 = 4 << 20;

pub(super) fn point_at_first_change<'h, 'a: 'h>(
    repo: &Repo,
    hits: impl Iterator<Item = &'h mut Hit<'a>>,
) -> Result<()> {
    let mut edited = Vec::new();
    let mut blobs = Vec::new();
    for hit in hits.filter(|hit| hit.line.is_none()) {
        match hit.file.map(|file| (old_blob(file), new_blob(file))) {
            Some((Some(old), Some(new))) if old != new => {
                blobs.extend([old, new]);
                edited.push(hit);
            }
            Some((_, Some(_))) => hit.line = Some(1),
            _ => {}
        }
    }
    // The blobs come in pairs: a file's old side, and then its new side.
    let mut old = Vec::new();
    repo.read_blobs(&blobs, |index, _, blob| {
        let mut bytes = Vec::new();
        blob.take(COMPARED_BYTES).read_to_end(&mut bytes)?;
        if index % 2 == 0 {
            old = bytes;
        } else {
            edited[index / 2].line = Some(first_changed_line(&old, &bytes));
        }
        Ok(())
    })
}

/// Returns the first line of `new` that differs from `old`, or its last line if the change only cut off the end.
fn first_changed_line(old: &[u8], new: &[u8]) -> u64 {
    let same_bytes = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let last_byte = new.len().saturating_sub(1);
    1 + line_breaks(&new[..same_bytes.min(last_byte)])
}
