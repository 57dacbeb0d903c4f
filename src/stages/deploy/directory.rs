//! The `directory` step: `PATH/releases/ID`, and the link `PATH/current`.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

use super::tree::{Entry, Tree};
use super::{FILE_WORK_SECONDS, Limit};
use crate::evidence::short;

const CURRENT: &str = "current";
const RELEASES: &str = "releases";
/// Sorts by time. A release that is put back gets a new folder, since its old one may have been changed.
const STAMP: &str = "%Y%m%dT%H%M%S%.3fZ";

/// Copies the tree to a new folder, and only then points `current` at it. Returns that folder's name.
pub(super) fn switch(path: &Path, tree: &Tree, digest: &str, limit: &Limit) -> io::Result<String> {
    let (current, releases) = (path.join(CURRENT), path.join(RELEASES));
    if current.symlink_metadata().is_ok_and(|found| !found.is_symlink()) {
        return Err(io::Error::other("`current` is there and is not a link; move it away"));
    }
    fs::create_dir_all(&releases)?;
    let staging = tempfile::Builder::new().prefix(".incoming-").tempdir_in(&releases)?;
    let (copy, link) = (staging.path().join("files"), staging.path().join(CURRENT));
    copy_tree(tree, &copy, limit)?;
    let id = format!("{}-{}", Timestamp::now().strftime(STAMP), short(digest));
    symlink(Path::new(RELEASES).join(&id), &link)?;
    limit.check()?;
    fs::rename(copy, releases.join(&id))?;
    fs::rename(link, current)?;
    Ok(id)
}

/// Modes are set outright, so that a web server can read the files whatever the job's umask is.
fn copy_tree(tree: &Tree, to: &Path, limit: &Limit) -> io::Result<()> {
    let set_mode = |path: &Path, mode| fs::set_permissions(path, Permissions::from_mode(mode));
    let make_folder = |path: &Path| fs::create_dir(path).and_then(|()| set_mode(path, 0o755));
    make_folder(to)?;
    for (name, entry) in &tree.entries {
        limit.check()?;
        let path = to.join(name);
        match entry {
            Entry::Folder => make_folder(&path)?,
            Entry::Link(target) => symlink(target, path)?,
            Entry::File { is_executable, .. } => {
                fs::copy(tree.root.join(name), &path)?;
                set_mode(&path, if *is_executable { 0o755 } else { 0o644 })?;
            }
            Entry::Other => return Err(io::Error::other("the release holds something that is not a file")),
        }
    }
    Ok(())
}

/// Removes the oldest releases beyond `keep`. It leaves `live`, and any folder that a deploy did not name.
pub(super) fn prune(path: &Path, live: &str, keep: u32) -> io::Result<()> {
    let is_ours = |name: &str| {
        name.split_once('-').is_some_and(|(stamp, digest)| {
            let is_digest = digest.len() == 12 && digest.bytes().all(|byte| byte.is_ascii_hexdigit());
            is_digest && jiff::civil::DateTime::strptime("%Y%m%dT%H%M%S%.fZ", stamp).is_ok()
        })
    };
    let releases = path.join(RELEASES);
    let names = fs::read_dir(&releases)?.flatten().filter_map(|found| found.file_name().into_string().ok());
    let mut earlier: Vec<String> = names.filter(|name| name != live && is_ours(name)).collect();
    earlier.sort();
    let kept = (keep as usize).saturating_sub(1);
    earlier.iter().rev().skip(kept).try_for_each(|name| fs::remove_dir_all(releases.join(name)))
}

/// Each way in which `PATH/current` is not the approved tree: the file, and what is wrong with it.
pub(super) async fn compare_current(
    path: &Path,
    approved: &Arc<Tree>,
    limit: &Limit,
) -> io::Result<Vec<(PathBuf, String)>> {
    let (current, limit) = (path.join(CURRENT), limit.within(FILE_WORK_SECONDS));
    let mut found = tokio::task::spawn_blocking(move || Tree::read(&current, &limit)).await??.entries;
    let mut faults = Vec::new();
    for (name, entry) in &approved.entries {
        match found.remove(name) {
            None => faults.push((name.clone(), "is missing".into())),
            Some(other) if other != *entry => faults.push((name.clone(), "differs".into())),
            Some(_) => {}
        }
    }
    faults.extend(found.into_keys().map(|name| (name, "is not part of the release".into())));
    Ok(faults)
}
