//! Tells from a file's path whether a service can do without it.

use std::path::Path;

const DATABASE_EXTENSIONS: [&str; 6] = ["db", "db-wal", "sqlite", "sqlite-wal", "sqlite3", "sqlite3-wal"];
/// A file with one of these extensions is disposable only in the release's top folder. Deeper down it may be an upload.
const DISPOSABLE_EXTENSIONS: [&str; 5] = ["log", "out", "lock", "tmp", "cache"];
/// The folders at a release's top in which services keep logs and caches.
const TOP_FOLDERS: [&str; 4] = ["cache", "log", "logs", "tmp"];
/// The folders that hold installed packages when they are at a release's top.
const TOP_DEPENDENCY_FOLDERS: [&str; 2] = ["vendor", "venv"];
/// The folders that hold installed packages at any depth.
const DEPENDENCY_FOLDERS: [&str; 2] = [".venv", "node_modules"];
/// Only a tool or a framework makes one of these folders, so they are disposable at any depth.
const TOOL_FOLDERS: [&str; 11] = [
    ".cache",
    ".next/cache",
    "__pycache__",
    "bootstrap/cache",
    "storage/framework",
    "storage/logs",
    "tmp/cache",
    "tmp/pids",
    "var/cache",
    "var/log",
    "wp-content/cache",
];

pub(super) fn is_database(path: &Path) -> bool {
    path.extension().is_some_and(|extension| DATABASE_EXTENSIONS.iter().any(|known| extension == *known))
}

/// Tells whether a file lies in a folder that a running service fills with logs or caches, compiled code included.
pub(in crate::stages::deploy) fn is_tool_output(path: &Path) -> bool {
    let folder = path.parent().unwrap_or(Path::new(""));
    TOP_FOLDERS.iter().any(|known| folder.starts_with(known))
        || folder.ancestors().any(|above| TOOL_FOLDERS.iter().any(|known| above.ends_with(known)))
}

/// Tells whether a file is a log, a cache or the like. `path` starts at the release's top folder.
pub(in crate::stages::deploy) fn is_disposable(path: &Path) -> bool {
    let folder = path.parent().unwrap_or(Path::new(""));
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    let extension = extension_before_rotation(&file_name);
    let is_at_top = folder.as_os_str().is_empty();
    let is_in_log_folder = folder.ends_with("log") || folder.ends_with("logs");

    is_tool_output(path)
        || DEPENDENCY_FOLDERS.iter().any(|known| folder.ancestors().any(|above| above.ends_with(known)))
        || TOP_DEPENDENCY_FOLDERS.iter().any(|known| folder.starts_with(known))
        || extension == "pid"
        || (extension == "log" && is_in_log_folder)
        || (is_at_top && DISPOSABLE_EXTENSIONS.contains(&extension))
}

/// Returns a name's last extension, without the number, date and `.gz` that rotating a log adds.
fn extension_before_rotation(file_name: &str) -> &str {
    let uncompressed = file_name.strip_suffix(".gz").unwrap_or(file_name);
    let unnumbered = uncompressed.trim_end_matches(|letter: char| letter.is_ascii_digit() || ".-_".contains(letter));
    unnumbered.rsplit_once('.').map_or("", |(_, extension)| extension)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_upload_is_not_disposable_for_a_part_of_its_name_or_path() {
        for path in
            ["app.log", "app.log.1.gz", "app.log-20270101", "api/logs/a.log", "api/run/a.pid", "web/var/cache/a/b"]
        {
            assert!(is_disposable(Path::new(path)), "{path}");
        }
        for path in
            ["flight.log.pdf", "uploads/flight.log", "uploads/sessions/talk.mp4", "data/cache/a", "logs.zip", "log"]
        {
            assert!(!is_disposable(Path::new(path)), "{path}");
        }
    }
}
