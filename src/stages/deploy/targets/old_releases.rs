//! Removes the folders of a `directory` step's old releases.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use crate::evidence::SHORT_DIGITS;
use crate::support::is_hex;

const DATABASE_EXTENSIONS: [&str; 6] = ["db", "db-wal", "sqlite", "sqlite-wal", "sqlite3", "sqlite3-wal"];

/// Removes the oldest releases beyond `keep`. It leaves `live`, and any folder that a deploy did not name.
pub(super) fn prune(releases: &Path, live: &str, keep: u32) -> io::Result<()> {
    let names = fs::read_dir(releases)?.flatten().filter_map(|found| found.file_name().into_string().ok());
    let mut earlier =
        Vec::from_iter(names.filter(|name| name != live).filter_map(|name| Some((deployed_at(&name)?, name))));
    earlier.sort();
    let kept = (keep as usize).saturating_sub(1);
    // Each is tried, because a service's own files can keep one folder from ever being removed.
    let removals =
        Vec::from_iter(earlier.iter().rev().skip(kept).map(|(moment, name)| remove(&releases.join(name), *moment)));
    removals.into_iter().collect()
}

/// Returns when a release's files had all been copied, if this is the name of a release's folder.
fn deployed_at(name: &str) -> Option<SystemTime> {
    let (stamp, _) = name.split_once('-').filter(|(_, digest)| digest.len() == SHORT_DIGITS && is_hex(digest))?;
    let moment = DateTime::strptime("%Y%m%dT%H%M%S%.fZ", stamp).ok()?;
    TimeZone::UTC.to_timestamp(moment).ok()?.try_into().ok()
}

/// Removes a release, unless the service has kept a database in it. That would be the only copy of its data.
fn remove(release: &Path, deployed_at: SystemTime) -> io::Result<()> {
    match database_written_after(release, deployed_at)? {
        None => fs::remove_dir_all(release),
        Some(database) => Err(io::Error::other(format!(
            "{database:?} is a database that was written after its deploy. Move it out of the releases, or delete it"
        ))),
    }
}

fn database_written_after(release: &Path, moment: SystemTime) -> io::Result<Option<PathBuf>> {
    let mut folders = vec![release.to_owned()];
    while let Some(folder) = folders.pop() {
        for found in fs::read_dir(folder)? {
            let found = found?;
            let (path, kind) = (found.path(), found.file_type()?);
            let is_database = path.extension().is_some_and(|it| DATABASE_EXTENSIONS.iter().any(|known| it == *known));
            if kind.is_dir() {
                folders.push(path);
            } else if kind.is_file() && is_database && found.metadata()?.modified()? > moment {
                return Ok(Some(path));
            }
        }
    }
    Ok(None)
}
