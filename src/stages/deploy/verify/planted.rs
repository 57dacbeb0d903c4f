//! Finds code and server settings that were put into a live folder after its release.
//!
//! A deploy step may add any of these, and a service adds data at any time. So only their kind and their date together
//! tell such files from the ordinary additions.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jiff::Timestamp;

use crate::stages::deploy::Limit;
use crate::stages::deploy::targets::{is_disposable, is_tool_output};

/// The extensions of the files that a server or a browser runs.
const CODE_EXTENSIONS: [&str; 20] = [
    "asp", "aspx", "cgi", "cjs", "htm", "html", "jar", "js", "jsp", "lua", "mjs", "phar", "php", "phtml", "pl", "py",
    "rb", "sh", "shtml", "so",
];
/// The files that change how a server or a service treats its folder. Each also stands for names like `.env.local`.
const SETTINGS: [&str; 5] = [".env", ".htaccess", ".htpasswd", ".user.ini", "web.config"];

/// Code, a setting or a link that is newer than the release. It was planted, unless a later deploy wrote it.
pub(super) struct LateFile {
    pub(super) path: PathBuf,
    /// When it was written, or moved into the folder.
    pub(super) written_at: Timestamp,
}

/// Lists the late files at or below `additions`. No link is followed.
pub(super) fn find(
    live: &Path,
    additions: &[PathBuf],
    released_at: Timestamp,
    limit: &Limit,
) -> io::Result<Vec<LateFile>> {
    // `live` is the link that the deploy made once it had copied the release.
    let went_live_at = timestamp(live.symlink_metadata()?.modified()?);
    let mut late = Vec::new();
    // Each path comes with when the folder that holds it was moved here, if it was.
    let mut waiting = Vec::from_iter(additions.iter().map(|path| (path.clone(), Timestamp::MIN)));
    while let Some((path, parent_moved_at)) = waiting.pop() {
        limit.check()?;
        if is_tool_output(&path) {
            continue;
        }
        // The service may remove its own files at any moment, or keep them from other users.
        let Ok(found) = live.join(&path).symlink_metadata() else { continue };
        let written_at = written_at(&found)?;
        // An addition that is older than that link was moved here, and a move changes only its ctime.
        // Package managers link old files from their stores, and every further link changes their ctime too.
        let may_be_linked = is_disposable(&path) || (found.is_file() && found.nlink() > 1);
        let was_moved = !may_be_linked && written_at < went_live_at;
        let moved_at = if was_moved { status_changed_at(&found).max(parent_moved_at) } else { parent_moved_at };
        let arrived_at = written_at.max(moved_at);
        if found.is_dir() {
            let entries = fs::read_dir(live.join(&path)).into_iter().flatten().flatten();
            waiting.extend(entries.map(|entry| (path.join(entry.file_name()), moved_at)));
        } else if can_alter_service(&path, &found) && arrived_at > released_at {
            late.push(LateFile { path, written_at: arrived_at });
        }
    }
    Ok(late)
}

/// Returns when a file was last written or was made. `cp -p` gives a new file an old date, but not an old birth.
fn written_at(file: &Metadata) -> io::Result<Timestamp> {
    let modified = file.modified()?;
    Ok(timestamp(file.created().map_or(modified, |born| born.max(modified))))
}

fn status_changed_at(file: &Metadata) -> Timestamp {
    let nanoseconds = i128::from(file.ctime()) * 1_000_000_000 + i128::from(file.ctime_nsec());
    Timestamp::from_nanosecond(nanoseconds).unwrap_or(Timestamp::MAX)
}

/// Converts a file's date. One that is out of range is none that a deploy gave it, so it becomes the latest possible.
fn timestamp(date: SystemTime) -> Timestamp {
    date.try_into().unwrap_or(Timestamp::MAX)
}

fn can_alter_service(path: &Path, found: &Metadata) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_code = name.rsplit_once('.').is_some_and(|(_, extension)| CODE_EXTENSIONS.contains(&extension));
    let is_setting = SETTINGS.iter().any(|setting| name == *setting || name.starts_with(&format!("{setting}.")));
    // Some services store every upload with the executable bit, but an upload nearly always has an extension.
    let is_program = path.extension().is_none() && found.permissions().mode() & 0o111 != 0;
    found.is_symlink() || (found.is_file() && (is_code || is_setting || is_program))
}
