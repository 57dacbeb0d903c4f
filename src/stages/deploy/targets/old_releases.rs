//! Removes the folders of a `directory` step's old releases, except those in which the service has stored data.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use crate::evidence::SHORT_DIGITS;
use crate::support::is_hex;

/// The folder beside `releases` that has an empty file for each release, dated when its last deploy step ended.
const DEPLOY_ENDS: &str = ".deploy-ends";
const DATABASE_EXTENSIONS: [&str; 6] = ["db", "db-wal", "sqlite", "sqlite-wal", "sqlite3", "sqlite3-wal"];
/// A service can do without the files that have these extensions, or that lie in folders of these names.
const DISPOSABLE_EXTENSIONS: [&str; 7] = ["log", "out", "pid", "lock", "tmp", "cache", "pyc"];
const DISPOSABLE_FOLDERS: [&str; 9] =
    ["log", "logs", "tmp", "cache", ".cache", "sessions", "views", "__pycache__", "node_modules"];

/// Notes that the deploy steps of a release have ended, so that what they wrote is not taken for the service's data.
pub(super) fn note_deploy_end(releases: &Path, name: &str) -> io::Result<()> {
    fs::create_dir_all(releases.with_file_name(DEPLOY_ENDS))?;
    File::create(deploy_end_file(releases, name)).map(drop)
}

fn deploy_end_file(releases: &Path, name: &str) -> PathBuf {
    releases.with_file_name(DEPLOY_ENDS).join(name)
}

/// Removes the oldest releases beyond `keep`. It leaves `live`, and any folder that a deploy did not name.
///
/// Returns why each release that should have gone is still there.
pub(super) fn prune(releases: &Path, live: &str, keep: u32) -> io::Result<Vec<io::Error>> {
    let names = fs::read_dir(releases)?.flatten().filter_map(|found| found.file_name().into_string().ok());
    let mut earlier =
        Vec::from_iter(names.filter(|name| name != live).filter_map(|name| Some((copied_at(&name)?, name))));
    earlier.sort();
    let kept = (keep as usize).saturating_sub(1);
    let too_old = earlier.iter().rev().skip(kept);
    Ok(too_old.filter_map(|(moment, name)| remove(releases, name, *moment).err()).collect())
}

/// Returns when a release's files had all been copied, if this is the name of a release's folder.
fn copied_at(name: &str) -> Option<SystemTime> {
    let (stamp, _) = name.split_once('-').filter(|(_, digest)| digest.len() == SHORT_DIGITS && is_hex(digest))?;
    let moment = DateTime::strptime("%Y%m%dT%H%M%S%.fZ", stamp).ok()?;
    TimeZone::UTC.to_timestamp(moment).ok()?.try_into().ok()
}

/// Removes a release, unless the service has stored data in it. That could be the only copy of the data.
fn remove(releases: &Path, name: &str, copied_at: SystemTime) -> io::Result<()> {
    let (release, end_file) = (releases.join(name), deploy_end_file(releases, name));
    // If the end of the deploy was not noted, all that was written after the copy may be the service's.
    let ended_at = end_file.metadata().and_then(|file| file.modified()).map_or(copied_at, |end| end.max(copied_at));
    if let Some(data) = find_data(&release, copied_at, ended_at)? {
        return Err(io::Error::other(format!(
            "{data:?} was written after its deploy, and may be the service's only copy. Keep such data outside the \
             releases, and then delete that release's folder"
        )));
    }
    fs::remove_dir_all(release)?;
    // The file is empty, so one that stays behind does no harm.
    let _ = fs::remove_file(end_file);
    Ok(())
}

/// Finds a database that was written after the copy, or any other file worth keeping that was written after the deploy.
fn find_data(release: &Path, copied_at: SystemTime, ended_at: SystemTime) -> io::Result<Option<PathBuf>> {
    let mut folders = vec![release.to_owned()];
    while let Some(folder) = folders.pop() {
        for found in fs::read_dir(folder)? {
            let found = found?;
            let (path, kind) = (found.path(), found.file_type()?);
            if kind.is_dir() {
                folders.push(path);
            } else if kind.is_file() {
                let written_at = found.metadata()?.modified()?;
                let name = path.strip_prefix(release).unwrap_or(&path);
                if (is_database(name) && written_at > copied_at) || (!is_disposable(name) && written_at > ended_at) {
                    return Ok(Some(path));
                }
            }
        }
    }
    Ok(None)
}

fn is_database(name: &Path) -> bool {
    name.extension().is_some_and(|extension| DATABASE_EXTENSIONS.iter().any(|known| extension == *known))
}

/// Tells whether a file is a log, a cache or the like. A rotated log, such as `app.log.1.gz`, is one too.
fn is_disposable(name: &Path) -> bool {
    let file_name = name.file_name().unwrap_or_default().to_string_lossy();
    let mut folders = name.parent().into_iter().flatten();
    file_name.split('.').skip(1).any(|extension| DISPOSABLE_EXTENSIONS.contains(&extension))
        || folders.any(|folder| DISPOSABLE_FOLDERS.iter().any(|known| folder == *known))
}
