//! Tars of files, folders and symbolic links. Neither packing nor unpacking ever follows a link.

mod pack;
mod unpack;

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub(super) use pack::{MAX_ARCHIVE_GIB, Selection, pack, refuse_oversized, walk};
pub(super) use unpack::{Overlay, unpack};

use crate::evidence::{OrFail, Reason, Result};

/// Tars laid over each other: the source, then build outputs. A folder in a later one replaces that folder whole.
#[derive(Debug, Clone, Default)]
pub struct Files {
    pub layers: Vec<PathBuf>,
}

impl Files {
    /// Unpacks every layer into `dir`. No entry can write outside it, whatever its path and whatever links came before
    /// it.
    pub fn unpack(&self, dir: &Path) -> Result<()> {
        fs::create_dir_all(dir).or_fail(Reason::IoFailed, format!("cannot make {}", dir.display()))?;
        self.layers.iter().try_for_each(|layer| {
            File::open(layer)
                .and_then(|tar| unpack(tar, dir, &Overlay::Layer))
                .or_fail(Reason::IoFailed, format!("cannot unpack {}", layer.display()))
        })
    }
}

/// Removes whatever is at `path`, read-only folders (as in Go's module cache) included.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            walk(path, &mut |path, found| {
                if found.is_dir() {
                    fs::set_permissions(path, Permissions::from_mode(0o700))?;
                }
                Ok(())
            })?;
            fs::remove_dir_all(path)
        }),
        _ => fs::remove_file(path),
    }
}

/// Puts a path in front of an error's message.
fn at(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{path:?}: {error}"))
}
