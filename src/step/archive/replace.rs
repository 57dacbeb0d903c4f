//! Replaces a cache's tar in one move, so that a job that is stopped leaves the earlier one whole.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::TempPath;

/// Makes an empty file beside `tar`, in which to write its replacement.
pub(in crate::step) fn new_tar(tar: &Path) -> io::Result<TempPath> {
    let store = tar.parent().unwrap_or(tar);
    fs::create_dir_all(store)?;
    Ok(tempfile::NamedTempFile::new_in(store)?.into_temp_path())
}

/// Puts a finished file from [`new_tar`] in the place of `tar`.
pub(in crate::step) fn replace_tar(fresh: TempPath, tar: &Path) -> io::Result<()> {
    // The container action runs as root, and whatever stores the folder does not.
    fs::set_permissions(&fresh, Permissions::from_mode(0o644))?;
    fresh.persist(tar).map_err(|failed| failed.error)
}
