//! Walks and removes folders without following a link.

use std::fs::{self, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// Visits `start` and all below it in sorted order. A folder is visited before it is listed, so `visit` can unlock it.
pub(in crate::step) fn walk(
    start: &Path,
    visit: &mut impl FnMut(&Path, &Metadata) -> io::Result<()>,
) -> io::Result<()> {
    let mut pending = vec![start.to_owned()];
    while let Some(path) = pending.pop() {
        let found = fs::symlink_metadata(&path).map_err(at(&path))?;
        visit(&path, &found).map_err(at(&path))?;
        if found.is_dir() {
            let listed = fs::read_dir(&path).map_err(at(&path))?;
            let mut children = listed.map(|child| Ok(child?.path())).collect::<io::Result<Vec<_>>>()?;
            children.sort_unstable_by(|left, right| right.as_os_str().cmp(left.as_os_str()));
            pending.append(&mut children);
        }
    }
    Ok(())
}

/// Removes whatever is at `path`, read-only folders (as in Go's module cache) included.
pub(in crate::step) fn remove_tree(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            walk(path, &mut |path, found| {
                if found.is_dir() {
                    fs::set_permissions(path, Permissions::from_mode(0o700))?;
                }
                Ok(())
            })?;
            fs::remove_dir_all(path)
        }),
        _ => fs::remove_file(path),
    }
}

/// Puts a path in front of an error's message.
pub(super) fn at(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{path:?}: {error}"))
}
