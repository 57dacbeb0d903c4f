//! A commit as a tar. `git archive` will not do: `.gitattributes` can make it drop or rewrite files.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use tar::{Builder, EntryType, Header};
use tempfile::{NamedTempFile, TempPath};

use super::{Repo, mode, unreadable};
use crate::evidence::{OrFail, Reason, RepoPath, Result};

/// 1980-01-02. Zip files, and so Python's wheels, cannot hold an earlier time.
const EARLIEST_TIME: u64 = 315_619_200;
const MAX_LINK_BYTES: u64 = 4096;

struct Entry {
    kind: EntryType,
    permissions: u32,
    id: String,
    path: Vec<u8>,
}

impl Repo {
    /// Exports a commit to a new file in the folder `scratch`. The file is removed when the returned path is dropped.
    pub fn export_into(&self, commit: &str, scratch: &Path) -> Result<TempPath> {
        let file = std::fs::create_dir_all(scratch).and_then(|()| NamedTempFile::new_in(scratch));
        let tar = file.or_fail(Reason::IoFailed, "cannot make a scratch file")?.into_temp_path();
        self.export(commit, &tar)?;
        Ok(tar)
    }

    /// Writes the committed bytes and modes, dated as the commit is. A submodule is an empty folder.
    pub fn export(&self, commit: &str, tar: &Path) -> Result<()> {
        let time = self.commit_time(commit)?.max(EARLIEST_TIME);
        let (folders, files): (Vec<_>, Vec<_>) = self.entries(commit)?.into_iter().partition(|it| it.kind.is_dir());
        let cannot_write = format!("cannot write {}", tar.display());
        let file = File::create(tar).or_fail(Reason::IoFailed, &cannot_write)?;
        let mut archive = Builder::new(BufWriter::with_capacity(1 << 18, file));
        for folder in &folders {
            folder.append(&mut archive, time, 0, &mut io::empty()).or_fail(Reason::IoFailed, &cannot_write)?;
        }
        let ids: Vec<&str> = files.iter().map(|file| file.id.as_str()).collect();
        self.read_blobs(&ids, |index, size, blob| files[index].append(&mut archive, time, size, blob))?;
        archive.into_inner().and_then(|mut file| file.flush()).or_fail(Reason::IoFailed, &cannot_write)
    }

    fn commit_time(&self, commit: &str) -> Result<u64> {
        let stored = self.read_commit(commit)?;
        let committer = stored.lines().find(|line| line.starts_with("committer "));
        let time = committer.ok_or_else(|| unreadable("cat-file"))?.rsplit(' ').nth(1);
        Ok(time.and_then(|time| time.parse().ok()).unwrap_or_default())
    }

    fn entries(&self, commit: &str) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        self.walk(commit, |entry| {
            let (kind, permissions) = match entry.mode {
                mode::FOLDER | mode::SUBMODULE => (EntryType::Directory, 0o755),
                mode::SYMLINK => (EntryType::Symlink, 0o777),
                mode::EXECUTABLE => (EntryType::Regular, 0o755),
                _ => (EntryType::Regular, 0o644),
            };
            entries.push(Entry { kind, permissions, id: entry.id.to_owned(), path: entry.path.to_owned() });
        })?;
        let mut seen = HashSet::with_capacity(entries.len());
        match entries.iter().find(|entry| !is_plain(&entry.path) || !seen.insert(&entry.path)) {
            None => Ok(entries),
            Some(entry) => Err(Reason::GitFailed.because(format!(
                "{commit} holds the path {:?}, which git itself would not check out; remove it",
                RepoPath(entry.path.clone()).text()
            ))),
        }
    }
}

fn is_plain(path: &[u8]) -> bool {
    let is_special = |part: &[u8]| matches!(part, b"" | b"." | b"..") || part.eq_ignore_ascii_case(b".git");
    !path.split(|byte| *byte == b'/').any(is_special)
}

impl Entry {
    fn append(&self, archive: &mut Builder<impl Write>, time: u64, size: u64, blob: &mut dyn Read) -> io::Result<()> {
        let mut header = Header::new_gnu();
        header.set_entry_type(self.kind);
        header.set_mode(self.permissions);
        header.set_mtime(time);
        header.set_uid(0);
        header.set_gid(0);
        header.set_size(if self.kind.is_file() { size } else { 0 });
        let path = OsStr::from_bytes(&self.path);
        if !self.kind.is_symlink() {
            return archive.append_data(&mut header, path, blob);
        }
        if size > MAX_LINK_BYTES {
            return Err(io::Error::other(format!("the link {path:?} is longer than any path")));
        }
        let mut target = Vec::new();
        blob.read_to_end(&mut target)?;
        // `append_link` tidies a target that fits the header, and writes a longer one as it is.
        match header.set_link_name_literal(&target) {
            Ok(()) => archive.append_data(&mut header, path, io::empty()),
            Err(_) => archive.append_link(&mut header, path, OsStr::from_bytes(&target)),
        }
    }
}
