//! Finds code and server settings that were put into a live folder after its release.
//!
//! A deploy step may add any of these, and a service adds data at any time. So only their kind and their date together
//! tell such files from the ordinary additions.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::stages::deploy::Limit;
use crate::stages::deploy::targets::{is_tool_output, written_at};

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
    pub(super) written_at: Timestamp,
}

/// Lists the late files at or below `additions`. No link is followed.
pub(super) fn find(
    live: &Path,
    additions: &[PathBuf],
    released_at: Timestamp,
    limit: &Limit,
) -> io::Result<Vec<LateFile>> {
    let (mut late, mut waiting) = (Vec::new(), additions.to_vec());
    while let Some(path) = waiting.pop() {
        limit.check()?;
        if is_tool_output(&path) {
            continue;
        }
        // The service may remove its own files at any moment, or keep them from other users.
        let Ok(found) = live.join(&path).symlink_metadata() else { continue };
        if found.is_dir() {
            let entries = fs::read_dir(live.join(&path)).into_iter().flatten().flatten();
            waiting.extend(entries.map(|entry| path.join(entry.file_name())));
        } else if can_alter_service(&path, &found) {
            // A date that is out of range is none that a deploy gave the file.
            let written_at = Timestamp::try_from(written_at(&found)?).unwrap_or(Timestamp::MAX);
            if written_at > released_at {
                late.push(LateFile { path, written_at });
            }
        }
    }
    Ok(late)
}

fn can_alter_service(path: &Path, found: &Metadata) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_code = name.rsplit_once('.').is_some_and(|(_, extension)| CODE_EXTENSIONS.contains(&extension));
    let is_setting = SETTINGS.iter().any(|setting| name == *setting || name.starts_with(&format!("{setting}.")));
    // Some services store every upload with the executable bit, but an upload nearly always has an extension.
    let is_program = path.extension().is_none() && found.permissions().mode() & 0o111 != 0;
    found.is_symlink() || (found.is_file() && (is_code || is_setting || is_program))
}
