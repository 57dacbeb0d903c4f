//! Compares the folder that a `directory` step made live with the approved files.
//!
//! By then the service runs in that folder and later steps have linked shared data into it. What they ordinarily add
//! is told apart from a change to the release, and is never opened: it may be huge, unreadable or gone in a moment.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

use super::planted::{self, LateFile};
use crate::stages::deploy::Limit;
use crate::stages::deploy::limit::FILE_WORK_SECONDS;
use crate::stages::deploy::targets::current_link;
use crate::stages::deploy::tree::{Tree, TreeItem};
use crate::support::blocking;

/// The extensions of the files that a running service leaves beside its code.
const STATE_EXTENSIONS: [&str; 9] = ["log", "out", "pid", "lock", "tmp", "cache", "db", "sqlite", "sqlite3"];
/// Python writes the files of this folder anew whenever the time of their source has changed, as it has after a copy.
const PYTHON_CACHE: &str = "__pycache__";

/// How the live folder differs from the approved one.
#[derive(Default)]
pub(super) struct FolderComparison {
    /// Each path that fails the check, with what is wrong with it.
    pub(super) faults: Vec<(PathBuf, String)>,
    /// What the service or a step has added in an ordinary way.
    pub(super) additions: Vec<PathBuf>,
    /// The files among those additions that may have been planted.
    pub(super) late_files: Vec<LateFile>,
}

/// Compares `PATH/current` with the approved tree. With `released_at`, it also lists the code that is newer than that.
pub(super) async fn compare(
    path: &Path,
    approved: &Arc<Tree>,
    released_at: Option<Timestamp>,
    limit: &Limit,
) -> io::Result<FolderComparison> {
    let live = current_link(path);
    let approved = approved.clone();
    let limit = limit.within(FILE_WORK_SECONDS);
    blocking(move || {
        let mut comparison = compare_folder(&live, &approved, &limit)?;
        if let Some(released_at) = released_at {
            comparison.late_files = planted::find(&live, &comparison.additions, released_at, &limit)?;
        }
        comparison.faults.sort();
        comparison.additions.sort();
        Ok(comparison)
    })
    .await
}

fn compare_folder(live: &Path, approved: &Tree, limit: &Limit) -> io::Result<FolderComparison> {
    let with_content = folders_with_content(approved);
    let mut comparison = FolderComparison::default();
    comparison.add_extras(live, Path::new(""), approved, true)?;
    // The entries below a folder follow it directly, so one path is enough to skip them all.
    let mut skipped: Option<&Path> = None;
    for (name, expected) in &approved.entries {
        if skipped.is_some_and(|folder| name.starts_with(folder)) || name.iter().any(|part| part == PYTHON_CACHE) {
            continue;
        }
        let has_content = with_content.contains(name.as_path());
        match (expected, TreeItem::read(&live.join(name), limit)) {
            (TreeItem::Folder, Ok(TreeItem::Folder)) => {
                comparison.add_extras(live, name, approved, has_content)?;
                continue;
            }
            (TreeItem::Folder, Ok(TreeItem::Link(_))) if !has_content => comparison.additions.push(name.clone()),
            (_, Ok(found)) if found == *expected => {}
            (_, Ok(_)) => comparison.faults.push((name.clone(), "differs".into())),
            (_, Err(error)) if error.kind() == io::ErrorKind::NotFound => {
                comparison.faults.push((name.clone(), "is missing".into()));
            }
            (_, Err(error)) => return Err(error),
        }
        skipped = Some(name);
    }
    Ok(comparison)
}

impl FolderComparison {
    /// Notes what one folder holds beyond the approved entries. A plain file among the release's own is a fault.
    fn add_extras(&mut self, live: &Path, folder: &Path, approved: &Tree, has_content: bool) -> io::Result<()> {
        for found in fs::read_dir(live.join(folder))? {
            let found = found?;
            let name = folder.join(found.file_name());
            if approved.entries.contains_key(&name) {
                continue;
            }
            if has_content && found.file_type()?.is_file() && !is_runtime_state(&name) {
                self.faults.push((name, "is not part of the release".into()));
            } else {
                self.additions.push(name);
            }
        }
        Ok(())
    }
}

/// Returns the folders that hold more, at any depth, than the placeholders that keep an empty folder in git.
fn folders_with_content(approved: &Tree) -> HashSet<&Path> {
    let is_placeholder = |name: &Path| [".gitkeep", ".keep", ".gitignore"].iter().any(|usual| name.ends_with(usual));
    let content = approved.entries.iter().filter(|(name, item)| **item != TreeItem::Folder && !is_placeholder(name));
    content.flat_map(|(name, _)| name.ancestors().skip(1)).collect()
}

/// Tells whether a file is hidden, or named like `app.pid`, `app.log.1` or `app.db-wal`.
fn is_runtime_state(path: &Path) -> bool {
    let name = String::from_utf8_lossy(path.file_name().unwrap_or_default().as_bytes());
    let unrotated = name.trim_end_matches(|letter: char| letter.is_ascii_digit()).strip_suffix('.').unwrap_or(&name);
    let extension = unrotated.rsplit_once('.').and_then(|(_, extension)| extension.split('-').next());
    name.starts_with('.') || extension.is_some_and(|extension| STATE_EXTENSIONS.contains(&extension))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_service_s_own_files_are_known_by_their_names() {
        for name in ["app.pid", "logs/app.log.1", "nohup.out", "db.sqlite3", "app.db-wal", ".env"] {
            assert!(is_runtime_state(Path::new(name)), "{name}");
        }
        for name in ["extra", "log", "index.php", "app.log.php", "shell.log-1.php", ".well-known/page.html"] {
            assert!(!is_runtime_state(Path::new(name)), "{name}");
        }
    }
}
