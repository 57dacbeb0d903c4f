//! A finding about a whole file points at the first line that changed, which is in view in the pull request's diff.

use std::io::Read;

use super::Hit;
use super::contents::{new_blob, old_blob};
use super::windows::line_breaks;
use crate::evidence::Result;
use crate::repo::Repo;

const COMPARED_BYTES: u64 = 4 << 20;

pub(super) fn point_at_first_change<'h, 'a: 'h>(
    repo: &Repo,
    hits: impl Iterator<Item = &'h mut Hit<'a>>,
) -> Result<()> {
    let (mut edited, mut blobs) = (Vec::new(), Vec::new());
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
    let mut sides = [Vec::new(), Vec::new()];
    repo.read_blobs(&blobs, |index, _, blob| {
        sides[index % 2].clear();
        blob.take(COMPARED_BYTES).read_to_end(&mut sides[index % 2])?;
        if index % 2 == 1 {
            let [old, new] = &sides;
            let same = old.iter().zip(new).take_while(|(old, new)| old == new).count();
            // Where only the end was cut off, that is the last line that is left.
            edited[index / 2].line = Some(1 + line_breaks(&new[..same.min(new.len().saturating_sub(1))]));
        }
        Ok(())
    })
}
