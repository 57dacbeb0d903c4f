//! Reads the changed files once, and keeps all that the rules ask about their bytes.

use std::collections::{HashMap, HashSet};
use std::num::NonZero;

use super::AuditedChange;
use super::files::{new_blob, old_blob};
use super::test_files::{count_tests, may_hold_tests};
use super::windows::each_window;
use crate::evidence::{FileChange, Reason, Result};
use crate::repo::Repo;

/// Git looks this far for a zero byte.
const BINARY_PROBE_BYTES: usize = 8000;
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";
const MAX_LFS_POINTER_BYTES: u64 = 1024;
const MIN_FILES_PER_READER: usize = 500;
const MAX_READERS: usize = 4;

/// What the rules need to know about one version of a file.
#[derive(Clone, Copy, Default)]
pub(super) struct BlobSummary {
    pub(super) size: u64,
    pub(super) is_binary: bool,
    pub(super) is_lfs_pointer: bool,
    pub(super) has_credential: bool,
    /// The number of tests in it. It is counted only for a file that may hold tests.
    pub(super) tests: usize,
}

/// The summaries of the changed files, by blob id. A file's old side is read only where a rule compares with it.
pub(super) struct Contents<'a>(HashMap<&'a str, BlobSummary>);

impl<'a> Contents<'a> {
    pub(super) fn read(change: &AuditedChange<'a>) -> Result<Self> {
        let edited = || change.scope.files.iter().filter(|file| file.blob != file.old_blob);
        let tests = edited().filter(|file| may_hold_tests(&file.path.0));
        let tests: HashSet<&str> = tests.flat_map(|file| new_blob(file).into_iter().chain(old_blob(file))).collect();
        let mut contents = Self(HashMap::new());
        let mut old_tests: Vec<&str> = tests.iter().copied().collect();
        old_tests.sort_unstable();
        contents.add(change.repo, edited().filter_map(new_blob).chain(old_tests), &tests)?;

        let counts_lines = change.config.policy.max_lines.is_some();
        let is_compared = |file: &&FileChange| contents.new_side(file).map_or(counts_lines, |new| new.is_binary);
        let compared: Vec<&str> = edited().filter(is_compared).filter_map(old_blob).collect();
        contents.add(change.repo, compared.into_iter(), &tests)?;
        Ok(contents)
    }

    pub(super) fn of(&self, blob: &str) -> Option<BlobSummary> {
        self.0.get(blob).copied()
    }

    /// Returns the summary of a file's new bytes. A deletion, a plain move, a change of mode and a submodule have none.
    pub(super) fn new_side(&self, file: &FileChange) -> Option<BlobSummary> {
        if file.blob == file.old_blob {
            return None;
        }
        self.of(&file.blob)
    }

    /// Summarises the blobs that are not yet known, on several threads when there are many.
    fn add(&mut self, repo: &Repo, blobs: impl Iterator<Item = &'a str>, tests: &HashSet<&str>) -> Result<()> {
        let blobs: Vec<&str> = blobs.filter(|blob| !self.0.contains_key(blob)).collect();
        let mut seen = HashSet::new();
        let blobs: Vec<&str> = blobs.into_iter().filter(|blob| seen.insert(*blob)).collect();
        let readers = std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_READERS);
        let shares = blobs.chunks(blobs.len().div_ceil(readers).max(MIN_FILES_PER_READER));
        std::thread::scope(|threads| {
            let readers: Vec<_> =
                shares.map(|share| (share, threads.spawn(move || summarise(repo, share, tests)))).collect();
            for (share, reader) in readers {
                let summary =
                    reader.join().map_err(|_| Reason::IoFailed.because("the audit stopped while reading"))??;
                self.0.extend(share.iter().copied().zip(summary));
            }
            Ok(())
        })
    }
}

/// Reads these blobs, and counts the tests of those in `tests`.
pub(super) fn summarise(repo: &Repo, blobs: &[&str], tests: &HashSet<&str>) -> Result<Vec<BlobSummary>> {
    let mut all = Vec::with_capacity(blobs.len());
    let mut buffer = Vec::new();
    repo.read_blobs(blobs, |index, size, blob| {
        let mut summary = BlobSummary { size, ..BlobSummary::default() };
        let counts_tests = tests.contains(blobs[index]);
        each_window(blob, &mut buffer, |window| {
            if window.from == 0 {
                summary.is_binary = window.bytes[..window.until.min(BINARY_PROBE_BYTES)].contains(&0);
                summary.is_lfs_pointer = size < MAX_LFS_POINTER_BYTES && window.bytes.starts_with(LFS_POINTER);
            }
            if !summary.has_credential {
                window.each_credential(|_, _, _| summary.has_credential = true);
            }
            if counts_tests {
                summary.tests += count_tests(window);
            }
        })?;
        all.push(summary);
        Ok(())
    })?;
    Ok(all)
}
