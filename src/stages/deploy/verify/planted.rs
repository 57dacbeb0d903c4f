//! Finds code and server settings that were put into a live folder after its last deploy.
//!
//! A deploy step may add any of these, and a service adds data at any time. So only their kind and their date together
//! tell such files from the ordinary additions.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::stages::deploy::Limit;
use crate::stages::deploy::targets::{is_newer, is_tool_output};

/// The extensions of the files that a server or a browser runs.
const CODE_EXTENSIONS: [&str; 20] = [
    "asp", "aspx", "cgi", "cjs", "htm", "html", "jar", "js", "jsp", "lua", "mjs", "phar", "php", "phtml", "pl", "py",
    "rb", "sh", "shtml", "so",
];
/// The files that change how a server or a service treats its folder. Each also stands for names like `.env.local`.
const SETTINGS: [&str; 5] = [".env", ".htaccess", ".htpasswd", ".user.ini", "web.config"];

/// Lists the code, settings and links at or below `additions` that are newer than the deploy. No link is followed.
pub(super) fn find(
    live: &Path,
    additions: &[PathBuf],
    deployed_at: SystemTime,
    limit: &Limit,
) -> io::Result<Vec<PathBuf>> {
    let (mut planted, mut waiting) = (Vec::new(), additions.to_vec());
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
        } else if can_alter_service(&path, &found) && is_newer(&found, deployed_at)? {
            planted.push(path);
        }
    }
    Ok(planted)
}

fn can_alter_service(path: &Path, found: &Metadata) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_code = name.rsplit_once('.').is_some_and(|(_, extension)| CODE_EXTENSIONS.contains(&extension));
    let is_setting = SETTINGS.iter().any(|setting| name == *setting || name.starts_with(&format!("{setting}.")));
    // Some services store every upload with the executable bit, but an upload nearly always has an extension.
    let is_program = path.extension().is_none() && found.permissions().mode() & 0o111 != 0;
    found.is_symlink() || (found.is_file() && (is_code || is_setting || is_program))
}
