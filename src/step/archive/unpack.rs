//! Unpacks a tar that nobody trusts.
//!
//! `tar`'s own unpacking resolves every path again and writes through links that stay inside. Here nothing is ever
//! written through a link, and each folder is checked once.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use tar::{Entry, EntryType};

use super::tree::{at, remove_tree};

const BUFFER_BYTES: usize = 256 << 10;

/// How a tar's entries combine with the files that are already there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::step) enum Overlay {
    /// Replaces what is there. Files get the present time, so that no cached build product looks newer than its source.
    Layer,
    /// Replaces what is there, and keeps the files' times.
    Copy,
    /// Keeps the files' times, only fills gaps, and only below this folder.
    Cache(PathBuf),
}

/// Unpacks `tar` into the folder `root`.
pub(in crate::step) fn unpack(tar: impl Read, root: &Path, overlay: &Overlay) -> io::Result<()> {
    unpack_where(tar, root, overlay, &|_| true)
}

/// As [`unpack`], for only the entries whose path `is_wanted` accepts.
pub(super) fn unpack_where(
    tar: impl Read,
    root: &Path,
    overlay: &Overlay,
    is_wanted: &dyn Fn(&Path) -> bool,
) -> io::Result<()> {
    fs::create_dir_all(root)?;
    let mut unpacker = Unpacker { root, overlay, folders: HashSet::new(), buffer: vec![0; BUFFER_BYTES] };
    let mut tar = BufReader::with_capacity(BUFFER_BYTES, tar);
    if tar.fill_buf()?.is_empty() {
        return Err(io::Error::other("the archive is empty"));
    }
    for entry in tar::Archive::new(tar).entries()? {
        let mut entry = entry?;
        let name = entry.path()?.into_owned();
        let plain_name = relative(&name).map_err(at(&name))?;
        if is_wanted(&plain_name) {
            unpacker.add(&plain_name, &mut entry).map_err(at(&name))?;
        }
    }
    Ok(())
}

/// The state of one unpacking.
struct Unpacker<'a> {
    root: &'a Path,
    overlay: &'a Overlay,
    /// The paths that are known to be real folders, reached through real folders. None of them is ever replaced.
    folders: HashSet<OsString>,
    buffer: Vec<u8>,
}

impl Unpacker<'_> {
    fn add(&mut self, name: &Path, entry: &mut Entry<impl Read>) -> io::Result<()> {
        let kind = entry.header().entry_type();
        if kind == EntryType::XGlobalHeader {
            return Ok(());
        }
        let Some(parent) = name.parent() else { return Ok(()) };
        if matches!(self.overlay, Overlay::Cache(folder) if !name.starts_with(folder)) {
            return Err(io::Error::other("it is outside the cached folder"));
        }
        self.make_folder(parent)?;
        if self.folders.contains(name.as_os_str()) {
            return if kind.is_dir() { Ok(()) } else { Err(io::Error::other("it is both a folder and a file")) };
        }
        let path = self.root.join(name);
        match kind {
            EntryType::Directory => {
                if !self.only_fills_gaps() {
                    remove_tree(&path)?;
                }
                self.make_folder(name)
            }
            EntryType::Symlink => {
                let target = entry.link_name()?.ok_or_else(|| io::Error::other("the link has no target"))?;
                self.create(&path, || symlink(&target, &path)).map(drop)
            }
            EntryType::Regular => self.write_file(&path, entry),
            _ => Err(io::Error::other("it is not a file, a folder or a symbolic link")),
        }
    }

    fn only_fills_gaps(&self) -> bool {
        matches!(self.overlay, Overlay::Cache(_))
    }

    fn make_folder(&mut self, name: &Path) -> io::Result<()> {
        let is_unchecked = |name: &&Path| name.parent().is_some() && !self.folders.contains(name.as_os_str());
        let unchecked: Vec<&Path> = name.ancestors().take_while(is_unchecked).collect();
        for name in unchecked.into_iter().rev() {
            let path = self.root.join(name);
            if !fs::symlink_metadata(&path).is_ok_and(|found| found.is_dir()) {
                self.create(&path, || fs::create_dir(&path))?
                    .ok_or_else(|| io::Error::other(format!("{name:?} is not a folder")))?;
            }
            self.folders.insert(name.into());
        }
        Ok(())
    }

    /// Calls `make`, which must fail if anything is at `path`, and removes what is in its way. Returns None if the
    /// overlay keeps what is there.
    fn create<T>(&self, path: &Path, make: impl Fn() -> io::Result<T>) -> io::Result<Option<T>> {
        match make() {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && self.only_fills_gaps() => Ok(None),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => remove_tree(path).and_then(|()| make()).map(Some),
            made => made.map(Some),
        }
    }

    fn write_file(&mut self, path: &Path, entry: &mut Entry<impl Read>) -> io::Result<()> {
        let mode = entry.header().mode()? & 0o777;
        let open = || File::options().write(true).create_new(true).mode(mode).open(path);
        let Some(mut file) = self.create(path, open)? else { return Ok(()) };
        let mut left = entry.size();
        while left > 0 {
            let read = entry.read(&mut self.buffer)?;
            if read == 0 {
                return Err(io::Error::other("the archive is cut short"));
            }
            file.write_all(&self.buffer[..read])?;
            left -= read as u64;
        }
        match UNIX_EPOCH.checked_add(Duration::from_secs(entry.header().mtime()?)) {
            Some(time) if *self.overlay != Overlay::Layer => file.set_modified(time),
            _ => Ok(()),
        }
    }
}

/// Returns a path without its `.` parts, and refuses one that is absolute or has `..`.
pub(super) fn relative(name: &Path) -> io::Result<PathBuf> {
    let parts = name.components().filter(|part| *part != Component::CurDir);
    parts
        .map(|part| match part {
            Component::Normal(part) => Ok(part),
            _ => Err(io::Error::other("its path leaves the folder")),
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Entries are a name and a file's text, `-> target` for a link, or `/` for a folder. Names go in unchecked.
    fn tar_of(entries: &[(&str, &str)]) -> Vec<u8> {
        let mut tar = tar::Builder::new(Vec::new());
        for (name, content) in entries {
            let mut header = tar::Header::new_gnu();
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header.set_mode(0o644);
            let (kind, body) = match content.strip_prefix("-> ") {
                Some(target) => {
                    header.set_link_name(target).unwrap();
                    (EntryType::Symlink, "")
                }
                None if *content == "/" => (EntryType::Directory, ""),
                None => (EntryType::Regular, *content),
            };
            header.set_entry_type(kind);
            header.set_size(body.len() as u64);
            header.set_cksum();
            tar.append(&header, body.as_bytes()).unwrap();
        }
        tar.into_inner().unwrap()
    }

    #[test]
    fn no_entry_writes_outside() {
        let scratch = tempfile::tempdir().unwrap();
        let outside = scratch.path().join("outside");
        fs::create_dir(&outside).unwrap();
        let absolute = format!("{}/file", outside.display());
        let archives: [&[(&str, &str)]; 5] = [
            &[("../outside/file", "x")],
            &[(&absolute, "x")],
            &[("a/link", "-> ../../outside"), ("a/link/file", "x")],
            &[("a/link", "-> ../../outside/file"), ("a/link", "x")],
            &[("a/b", "/"), ("a", "-> ../outside"), ("a/file", "x")],
        ];
        for entries in archives {
            for overlay in [Overlay::Layer, Overlay::Cache("a".into())] {
                let root = scratch.path().join("root");
                let _ = unpack(&tar_of(entries)[..], &root, &overlay);
                assert_eq!(fs::read_dir(&outside).unwrap().count(), 0, "{entries:?} as {overlay:?}");
                remove_tree(&root).unwrap();
            }
        }
    }

    #[test]
    fn a_named_folder_is_unpacked_alone_unless_a_link_leads_to_it() {
        let scratch = tempfile::tempdir().unwrap();
        let layer = |name: &str, entries| {
            fs::write(scratch.path().join(name), tar_of(entries)).unwrap();
            scratch.path().join(name)
        };
        let source = layer("source", &[("web/dist/stale", "old"), ("web/distant", "x"), ("public", "-> web/dist")]);
        let files =
            super::super::Files { layers: vec![source, layer("built", &[("web/dist", "/"), ("web/dist/new", "new")])] };
        for (folder, has_the_rest) in [("web/dist", false), ("./web/dist/", false), ("public", true), (".", true)] {
            let root = tempfile::tempdir().unwrap();
            files.unpack_folders(root.path(), &[folder]).unwrap();
            let has = |name: &str| root.path().join(name).exists();
            assert_eq!([has("web/dist/new"), has("web/dist/stale"), has("web/distant")], [true, false, has_the_rest]);
        }
    }

    #[test]
    fn a_layer_replaces_its_folders_and_a_cache_replaces_nothing() {
        let root = tempfile::tempdir().unwrap();
        let lay = |entries, overlay| unpack(&tar_of(entries)[..], root.path(), &overlay);
        let read = |name| fs::read_to_string(root.path().join(name)).ok();
        lay(&[("web/source", "kept"), ("web/dist/stale", "old")], Overlay::Layer).unwrap();
        lay(&[("web/dist", "/"), ("web/dist/new", "new")], Overlay::Layer).unwrap();
        lay(&[("web", "/"), ("web/source", "cached"), ("web/extra", "extra")], Overlay::Cache("web".into())).unwrap();
        let found = ["web/source", "web/dist/stale", "web/dist/new", "web/extra"].map(read);
        assert_eq!(found, [Some("kept".into()), None, Some("new".into()), Some("extra".into())]);
        assert!(lay(&[("conftest.py", "x")], Overlay::Cache("web".into())).is_err());
    }
}
