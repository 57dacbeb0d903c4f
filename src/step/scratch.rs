//! The folder in which a job keeps its temporary files.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use tempfile::TempDir;

use crate::evidence::{OrFail, Reason, Result};

/// Makes a folder that only this user can enter. It is removed when dropped.
pub fn scratch() -> Result<TempDir> {
    let folder =
        tempfile::Builder::new().prefix("release-sentinel-").permissions(Permissions::from_mode(0o700)).tempdir();
    folder.or_fail(Reason::IoFailed, "cannot make a scratch folder; check TMPDIR")
}
