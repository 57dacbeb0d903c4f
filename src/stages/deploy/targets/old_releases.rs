//! Removes the folders of a `directory` step's old releases, except those in which the service has stored data.

use std::collections::HashSet;
use std::fs::{self, DirBuilder, File, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::service_files::{is_database, is_disposable};
use crate::evidence::SHORT_DIGITS;
use crate::stages::deploy::tree::Tree;
use crate::support::{hash_file, is_hex};

/// The folder beside `releases` that has a record of each release. A record lists the approved files as they were copied,
/// and is dated when the release's last deploy step ended.
const RECORDS: &str = ".records";
/// Ends each item of a record. No path holds this byte.
const ITEM_END: u8 = 0;
/// The folder beside `releases` for files of removed releases that may be the service's.
const KEPT: &str = "kept";

/// Notes the files that a release starts with, which are in `copy`. A file that is moved in later keeps its old dates, so
/// only this tells it apart.
pub(super) fn note_approved_files(releases: &Path, name: &str, tree: &Tree, copy: &Path) -> io::Result<()> {
    let mut record = Vec::new();
    for file in tree.files() {
        record.extend(record_item(file.path, &copy.join(file.path).metadata()?));
        record.push(ITEM_END);
    }
    fs::create_dir_all(releases.with_file_name(RECORDS))?;
    fs::write(record_file(releases, name), record)
}

/// Describes a file by its date and its path from the release's folder.
fn record_item(path: &Path, file: &Metadata) -> Vec<u8> {
    [format!("{}.{:09} ", file.mtime(), file.mtime_nsec()).as_bytes(), path.as_os_str().as_bytes()].concat()
}

/// Notes that the deploy steps of a release have ended, so that what they wrote is not taken for the service's data.
pub(super) fn note_deploy_end(releases: &Path, name: &str) -> io::Result<()> {
    File::options().append(true).open(record_file(releases, name))?.set_modified(SystemTime::now())
}

fn record_file(releases: &Path, name: &str) -> PathBuf {
    releases.with_file_name(RECORDS).join(name)
}

/// Removes the oldest releases beyond `keep`. It leaves `live`, and any folder that a deploy did not name.
///
/// Returns what [`remove`] said of each release that should go.
pub(super) fn prune(releases: &Path, live: &str, keep: u32) -> io::Result<Vec<io::Result<Option<PathBuf>>>> {
    let names = fs::read_dir(releases)?.flatten().filter_map(|found| found.file_name().into_string().ok());
    let mut earlier =
        Vec::from_iter(names.filter(|name| name != live).filter_map(|name| Some((copied_at(&name)?, name))));
    earlier.sort();
    let kept = (keep as usize).saturating_sub(1);
    let too_old = earlier.iter().rev().skip(kept);
    Ok(too_old.map(|(moment, name)| remove(releases, name, *moment, live)).collect())
}

/// Returns when a release's files had all been copied, if this is the name of a release's folder.
fn copied_at(name: &str) -> Option<SystemTime> {
    let (stamp, _) = name.split_once('-').filter(|(_, digest)| digest.len() == SHORT_DIGITS && is_hex(digest))?;
    let moment = DateTime::strptime("%Y%m%dT%H%M%S%.fZ", stamp).ok()?;
    TimeZone::UTC.to_timestamp(moment).ok()?.try_into().ok()
}

/// Removes a release, unless the service has stored data in it. That could be the only copy of the data.
///
/// Returns the folder to which it has moved files of unknown origin, if there were any.
fn remove(releases: &Path, name: &str, copied_at: SystemTime, live: &str) -> io::Result<Option<PathBuf>> {
    let (release, record) = (releases.join(name), record_file(releases, name));
    // Without a record, any file may have been added, and all that was written after the copy may be the service's.
    let ended_at = record.metadata().and_then(|file| file.modified()).map_or(copied_at, |end| end.max(copied_at));
    let list = fs::read(&record).unwrap_or_default();
    let mut added = files_added(&release, &list.split(|byte| *byte == ITEM_END).collect())?;
    added.retain(|file| is_database(&file.path) || !is_disposable(&file.path));
    // A file that the live release has too is no loss. But a service may still be using one that it has written.
    let is_in_live = |file: &AddedFile| is_same_file(&release.join(&file.path), &releases.join(live).join(&file.path));
    let is_in_use = |file: &AddedFile| file.written_at > if is_database(&file.path) { copied_at } else { ended_at };
    added.retain(|file| is_in_use(file) || !is_in_live(file));

    let is_data = |file: &&AddedFile| is_database(&file.path) || file.written_at > ended_at;
    if let Some(data) = added.iter().find(is_data) {
        return Err(io::Error::other(format!(
            "{:?} is a database or was written after its deploy, and may be the service's only copy. Keep such data \
             outside the releases, and then delete that release's folder",
            release.join(&data.path)
        )));
    }

    // The remaining files are moved aside and not removed, since the service may have made them during the deploy.
    let kept_folder = releases.with_file_name(KEPT).join(name);
    for file in &added {
        let kept = kept_folder.join(&file.path);
        // The folder that a file came from may have been private.
        DirBuilder::new().recursive(true).mode(0o700).create(kept.parent().unwrap_or(&kept_folder))?;
        fs::rename(release.join(&file.path), kept)?;
    }
    fs::remove_dir_all(release)?;
    // A failure to remove the record is ignored, since nothing reads it once its release is gone.
    let _ = fs::remove_file(record);
    Ok((!added.is_empty()).then_some(kept_folder))
}

/// A file that was made, changed or moved into a release after the approved files had been copied.
struct AddedFile {
    /// The path from the release's folder.
    path: PathBuf,
    written_at: SystemTime,
}

fn files_added(release: &Path, approved: &HashSet<&[u8]>) -> io::Result<Vec<AddedFile>> {
    let mut added = Vec::new();
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        for found in fs::read_dir(release.join(&folder))? {
            let found = found?;
            let (path, metadata) = (folder.join(found.file_name()), found.metadata()?);
            if metadata.is_dir() {
                folders.push(path);
            } else if metadata.is_file() && !approved.contains(&record_item(&path, &metadata)[..]) {
                added.push(AddedFile { path, written_at: metadata.modified()? });
            }
        }
    }
    Ok(added)
}

/// Tells whether two paths are plain files with the same content.
fn is_same_file(old: &Path, live: &Path) -> bool {
    // Reading a pipe would never end.
    let is_plain = live.symlink_metadata().is_ok_and(|found| found.is_file());
    is_plain && matches!((hash_file(old), hash_file(live)), (Ok(old), Ok(live)) if old == live)
}
