//! A checkout as a tar. `git archive` will not do: `export-ignore` and `export-subst` make it differ from a checkout.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use tar::{Builder, EntryType, Header};

use super::snapshot::{Bytes, Snapshot, SnapshotEntry};
use super::{mode, unreadable};
use crate::evidence::{OrFail, Reason, Result};

/// 1980-01-02. Zip files, and so Python's wheels, cannot hold an earlier time.
const EARLIEST_TIME: u64 = 315_619_200;
const MAX_LINK_BYTES: u64 = 4096;

/// A tar that snapshots are written to, with every entry dated as one commit is.
pub struct Export {
    archive: Builder<BufWriter<File>>,
    time: u64,
    /// The start of the message for a write that fails.
    cannot_write: String,
}

impl Export {
    pub fn create(tar: &Path, dated_as: &Snapshot) -> Result<Self> {
        let time = commit_time(dated_as)?.max(EARLIEST_TIME);
        let cannot_write = format!("cannot write {}", tar.display());
        let file = File::create(tar).or_fail(Reason::IoFailed, &cannot_write)?;
        Ok(Self { archive: Builder::new(BufWriter::with_capacity(1 << 18, file)), time, cannot_write })
    }

    /// Adds a snapshot below `folder`, which is empty or ends in `/`. Each of its submodules is an empty folder.
    pub fn add(&mut self, folder: &[u8], snapshot: &Snapshot) -> Result<()> {
        let mut committed = Vec::new();
        for entry in &snapshot.entries {
            let appended = match &entry.bytes {
                Bytes::Converted(file) | Bytes::Lfs(file) => self.append_file(folder, entry, file),
                Bytes::Committed if matches!(entry.mode, mode::FOLDER | mode::SUBMODULE) => {
                    self.append(folder, entry, 0, &mut io::empty())
                }
                Bytes::Committed => {
                    committed.push(entry);
                    continue;
                }
            };
            appended.or_fail(Reason::IoFailed, &self.cannot_write)?;
        }
        let ids = Vec::from_iter(committed.iter().map(|entry| entry.id.as_str()));
        snapshot.repo.read_blobs(&ids, |index, size, blob| self.append(folder, committed[index], size, blob))
    }

    pub fn finish(self) -> Result<()> {
        self.archive.into_inner().and_then(|mut file| file.flush()).or_fail(Reason::IoFailed, &self.cannot_write)
    }

    fn append_file(&mut self, folder: &[u8], entry: &SnapshotEntry, file: &Path) -> io::Result<()> {
        let mut file = File::open(file)?;
        self.append(folder, entry, file.metadata()?.len(), &mut file)
    }

    fn append(&mut self, folder: &[u8], entry: &SnapshotEntry, size: u64, content: &mut dyn Read) -> io::Result<()> {
        let (kind, permissions) = match entry.mode {
            mode::FOLDER | mode::SUBMODULE => (EntryType::Directory, 0o755),
            mode::SYMLINK => (EntryType::Symlink, 0o777),
            mode::EXECUTABLE => (EntryType::Regular, 0o755),
            _ => (EntryType::Regular, 0o644),
        };
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(permissions);
        header.set_mtime(self.time);
        header.set_uid(0);
        header.set_gid(0);
        header.set_size(if kind.is_file() { size } else { 0 });
        let path = [folder, &entry.path].concat();
        let path = OsStr::from_bytes(&path);
        if !kind.is_symlink() {
            return self.archive.append_data(&mut header, path, content);
        }
        if size > MAX_LINK_BYTES {
            return Err(io::Error::other(format!("the link {path:?} is longer than any path")));
        }
        let mut target = Vec::new();
        content.read_to_end(&mut target)?;
        // `append_link` tidies a target that fits the header, and writes a longer one as it is.
        match header.set_link_name_literal(&target) {
            Ok(()) => self.archive.append_data(&mut header, path, io::empty()),
            Err(_) => self.archive.append_link(&mut header, path, OsStr::from_bytes(&target)),
        }
    }
}

fn commit_time(snapshot: &Snapshot) -> Result<u64> {
    let stored = snapshot.repo.read_commit(&snapshot.commit)?;
    let committer = stored.lines().find(|line| line.starts_with("committer "));
    let time = committer.ok_or_else(|| unreadable("cat-file"))?.rsplit(' ').nth(1);
    Ok(time.and_then(|time| time.parse().ok()).unwrap_or_default())
}
