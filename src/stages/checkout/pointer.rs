//! Reads Git LFS pointers, as git-lfs does.

use std::io::Read;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::Serialize;

use super::files::Module;
use crate::evidence::{Reason, RepoPath, Result};
use crate::support::{hash_file, is_hex};

/// Git LFS takes no file of this size, or larger, for a pointer.
const POINTER_LIMIT_BYTES: u64 = 1024;
const VERSION_LINES: [&[u8]; 2] =
    [b"version https://git-lfs.github.com/spec/v1", b"version https://hawser.github.com/spec/v1"];

/// The hash and length of one LFS object.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) struct Pointer {
    pub(super) oid: String,
    pub(super) size: u64,
}

/// A file of a module whose content is an LFS object.
pub(super) struct LfsFile {
    /// Its position among the snapshot's entries.
    pub(super) position: usize,
    pub(super) pointer: Pointer,
}

impl Pointer {
    /// Reads the lines that follow a pointer's version. One with an extension needs a program, and so is not read.
    fn parse<'a>(mut lines: impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        let oid = lines.next()?.to_str().ok()?.strip_prefix("oid sha256:")?;
        let size = lines.next()?.to_str().ok()?.strip_prefix("size ")?.parse().ok()?;
        (oid.len() == 64 && is_hex(oid) && lines.next().is_none()).then(|| Self { oid: oid.into(), size })
    }

    /// Returns where git-lfs keeps the object in its folder of objects, if it is there and whole.
    pub(super) fn find_in(&self, objects: &Path) -> Option<PathBuf> {
        let file = objects.join(&self.oid[..2]).join(&self.oid[2..4]).join(&self.oid);
        hash_file(&file).is_ok_and(|found| self.describes(&found)).then_some(file)
    }

    pub(super) fn describes(&self, (sha256, size): &(String, u64)) -> bool {
        *sha256 == self.oid && *size == self.size
    }
}

impl LfsFile {
    /// Finds the pointers among the entries with `filter=lfs`. A file that was committed whole stays as it is.
    pub(super) fn find(module: &Module, filtered: &[usize]) -> Result<Vec<Self>> {
        let entries = &module.snapshot.entries;
        let blobs = Vec::from_iter(filtered.iter().map(|position| entries[*position].id.as_str()));
        let mut read = Vec::new();
        module.snapshot.repo.read_blobs(&blobs, |index, size, blob| {
            if size < POINTER_LIMIT_BYTES {
                let mut text = Vec::new();
                blob.take(size).read_to_end(&mut text)?;
                let mut lines = text.trim_ascii().lines().filter(|line| !line.is_empty());
                if lines.next().is_some_and(|line| VERSION_LINES.contains(&line)) {
                    read.push((filtered[index], Pointer::parse(lines)));
                }
            }
            Ok(())
        })?;
        let usable = |(position, pointer): (usize, Option<Pointer>)| match pointer {
            Some(pointer) => Ok(Self { position, pointer }),
            None => Err(Reason::CheckoutFailed.because(format!(
                "The Git LFS pointer `{}` is damaged, or needs an LFS extension. Add the file again, or set \
                 `checkout: {{lfs: false}}`.",
                RepoPath(module.path_of(&entries[position].path))
            ))),
        };
        read.into_iter().map(usable).collect()
    }
}
