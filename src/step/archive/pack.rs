//! Collects files from a folder that a step could write to, so its links are not trusted.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::tree::walk;
use crate::config::Globs;

/// The most that one build's outputs, or one cached folder, may hold.
pub(in crate::step) const MAX_ARCHIVE_GIB: u64 = 10;

/// The files to pack.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(in crate::step) enum Selection {
    /// These paths, with all that is below them. A missing one is left out.
    Paths(Vec<String>),
    /// The regular files below `folder` whose path from there matches.
    Matching { folder: String, patterns: Vec<String> },
}

/// Adds up the sizes of the selected paths, so that too much is refused before any of it is read.
pub(in crate::step) fn refuse_oversized(root: &Path, selection: &Selection) -> io::Result<()> {
    let Selection::Paths(paths) = selection else { return Ok(()) };
    let mut bytes = 0_u64;
    for path in paths {
        let Some(start) = reach(root, path)? else { continue };
        walk(&start, &mut |_, found| {
            if found.is_file() {
                bytes = bytes.saturating_add(found.len());
            }
            Ok(())
        })?;
    }
    if bytes > MAX_ARCHIVE_GIB << 30 {
        let mib = bytes.div_ceil(1 << 20);
        return Err(io::Error::other(format!("{mib} MiB is over the limit of {MAX_ARCHIVE_GIB} GiB; keep less")));
    }
    Ok(())
}

/// Writes a tar whose entries are sorted, each folder before what it holds. Sockets, pipes and devices are left out.
pub(in crate::step) fn pack(root: &Path, selection: &Selection, out: impl Write) -> io::Result<()> {
    let mut tar = tar::Builder::new(out);
    tar.follow_symlinks(false);
    tar.sparse(false);
    let mut append = |path: &Path| tar.append_path_with_name(path, path.strip_prefix(root).map_err(io::Error::other)?);
    match selection {
        Selection::Paths(paths) => {
            for path in paths {
                let Some(start) = reach(root, path)? else { continue };
                walk(&start, &mut |path, found| {
                    if found.is_file() || found.is_dir() || found.is_symlink() {
                        append(path)?;
                    }
                    Ok(())
                })?;
            }
        }
        Selection::Matching { folder, patterns } => {
            let globs = Globs::new(patterns).map_err(io::Error::other)?;
            if let Some(start) = reach(root, folder)? {
                walk(&start, &mut |path, found| match path.strip_prefix(&start) {
                    Ok(name) if found.is_file() && globs.matches(name.as_os_str().as_bytes()) => append(path),
                    _ => Ok(()),
                })?;
            }
        }
    }
    tar.into_inner()?.flush()
}

/// Returns `root/relative` if it exists, and fails if a symbolic link leads to it.
fn reach(root: &Path, relative: &str) -> io::Result<Option<PathBuf>> {
    let mut path = root.to_owned();
    for part in relative.split('/').filter(|part| *part != ".") {
        if fs::symlink_metadata(&path)?.is_symlink() {
            return Err(io::Error::other(format!("`{relative}` lies behind a symbolic link")));
        }
        path.push(part);
        match fs::symlink_metadata(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            found => found?,
        };
    }
    Ok(Some(path))
}
