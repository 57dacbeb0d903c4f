//! The files of one commit, each with the place that its checked-out bytes come from.

use std::collections::HashSet;
use std::path::PathBuf;

use super::{Repo, TreeEntry, mode};
use crate::evidence::{Reason, RepoPath, Result};

/// Everything in one commit of one repository. A submodule's own files are in a snapshot of their own.
pub struct Snapshot {
    pub repo: Repo,
    pub commit: String,
    /// The entries are in git's order, so a folder comes before what it holds.
    pub entries: Vec<SnapshotEntry>,
}

/// One file, folder, link or submodule of a [`Snapshot`].
pub struct SnapshotEntry {
    /// One of the constants in [`mode`].
    pub mode: &'static str,
    pub id: String,
    pub path: Vec<u8>,
    pub bytes: Bytes,
}

/// Where the bytes of a checked-out file are.
pub enum Bytes {
    Committed,
    /// The file holds what git made of the committed bytes, by their attributes.
    Converted(PathBuf),
    /// The file holds the content that the committed Git LFS pointer stands for.
    Lfs(PathBuf),
}

impl SnapshotEntry {
    fn of(entry: TreeEntry) -> Self {
        let special = [mode::FOLDER, mode::SUBMODULE, mode::SYMLINK, mode::EXECUTABLE];
        let mode = special.into_iter().find(|mode| *mode == entry.mode).unwrap_or(mode::FILE);
        Self { mode, id: entry.id.to_owned(), path: entry.path.to_owned(), bytes: Bytes::Committed }
    }

    pub(super) fn is_file(&self) -> bool {
        matches!(self.mode, mode::FILE | mode::EXECUTABLE)
    }
}

impl Snapshot {
    /// Lists a commit, and refuses one that holds a path which no checkout can have.
    pub fn read(repo: &Repo, commit: &str) -> Result<Self> {
        let snapshot = Self::list(repo, commit)?;
        let entries = &snapshot.entries;
        let mut seen = HashSet::with_capacity(entries.len());
        if let Some(entry) = entries.iter().find(|entry| !is_plain(&entry.path) || !seen.insert(&entry.path)) {
            return Err(Reason::GitFailed.because(format!(
                "{commit} holds the path {:?}, which git itself would not check out; remove it",
                RepoPath(entry.path.clone()).text()
            )));
        }
        Ok(snapshot)
    }

    /// Lists a commit that is not to be checked out, whatever its paths.
    pub(super) fn list(repo: &Repo, commit: &str) -> Result<Self> {
        let mut entries = Vec::new();
        repo.walk(commit, |entry| entries.push(SnapshotEntry::of(entry)))?;
        Ok(Self { repo: repo.clone(), commit: commit.into(), entries })
    }

    /// Returns the entries that have one of the modes in [`mode`].
    pub fn with_mode(&self, mode: &'static str) -> impl Iterator<Item = &SnapshotEntry> {
        self.entries.iter().filter(move |entry| entry.mode == mode)
    }

    pub fn lfs_files(&self) -> impl Iterator<Item = &SnapshotEntry> {
        self.entries.iter().filter(|entry| matches!(entry.bytes, Bytes::Lfs(_)))
    }

    /// Reads a file in the format of git's settings, such as `.gitmodules`, as keys and values in their order.
    ///
    /// A missing file has none. An `include` in it is not followed.
    pub fn settings(&self, path: &str) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
        let Some(text) = self.repo.read_file(&self.commit, path)? else { return Ok(Vec::new()) };
        let listing = self.repo.git().args(["config", "--file", "-", "--no-includes", "-z", "--list"]).input(text);
        let listing = listing
            .output()
            .map_err(|failure| Reason::CheckoutFailed.because(format!("`{path}` cannot be read ({failure})")))?;
        let settings = listing.split(|byte| *byte == 0).filter_map(|setting| {
            let end_of_key = memchr::memchr(b'\n', setting)?;
            Some((setting[..end_of_key].to_vec(), setting[end_of_key + 1..].to_vec()))
        });
        Ok(settings.collect())
    }
}

/// Joins paths as git's `-z --stdin` reads them.
pub(super) fn path_list<'a>(entries: impl Iterator<Item = &'a SnapshotEntry>) -> Vec<u8> {
    entries.flat_map(|entry| entry.path.iter().copied().chain([0])).collect()
}

fn is_plain(path: &[u8]) -> bool {
    let is_special = |part: &[u8]| matches!(part, b"" | b"." | b"..") || part.eq_ignore_ascii_case(b".git");
    !path.split(|byte| *byte == b'/').any(is_special)
}
