//! Applies a commit's `.gitattributes` files as a checkout on Linux does.
//!
//! Git does the matching and the converting, in an empty repository that borrows the objects. That repository has no
//! settings, so no filter program runs and nothing on the machine alters the result.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::snapshot::{Bytes, Snapshot, path_list};
use super::{Git, Repo, init_bare_like, unreadable};
use crate::config::Contents;
use crate::evidence::{Reason, Result};

/// Attributes that name none of these words leave every file as it was committed.
const ALTERING_WORDS: [&str; 4] = ["crlf", "ident", "working-tree-encoding", "lfs"];
/// Git ignores a larger attributes file.
const MAX_ATTRIBUTES_BYTES: u64 = 100 << 20;

/// Returns the folder whose files an attributes file at this path governs. The root is empty.
pub fn folder_of_attributes(path: &[u8]) -> Option<&[u8]> {
    path.strip_suffix(b".gitattributes")
        .and_then(|rest| if rest.is_empty() { Some(rest) } else { rest.strip_suffix(b"/") })
}

impl Repo {
    /// Tells whether any of these attributes files, given by their blobs, may make a checkout differ from the commit.
    pub fn attributes_may_alter_files(&self, blobs: &[impl AsRef<str>]) -> Result<bool> {
        let mut may_alter = false;
        self.read_blobs(&Vec::from_iter(blobs.iter().map(AsRef::as_ref)), |_, _, blob| {
            let mut text = Vec::new();
            blob.take(MAX_ATTRIBUTES_BYTES).read_to_end(&mut text)?;
            may_alter |= ALTERING_WORDS.iter().any(|word| text.contains_str(word));
            Ok(())
        })?;
        Ok(may_alter)
    }

    /// Returns the paths of a commit's files that have `filter=lfs`.
    pub fn lfs_paths(&self, commit: &str) -> Result<HashSet<Vec<u8>>> {
        let scratch = tempfile::tempdir()?;
        let mut snapshot = Snapshot::list(self, commit)?;
        let only_lfs = Contents { lfs: true, ..Contents::as_committed() };
        let positions = snapshot.apply_attributes(only_lfs, scratch.path())?;
        Ok(positions.into_iter().map(|position| snapshot.entries[position].path.clone()).collect())
    }
}

impl Snapshot {
    /// Converts the files that ask for it, and keeps the results in `folder`, which it makes only if it needs it.
    ///
    /// It returns the positions of the entries that have `filter=lfs`, if `contents` includes those.
    pub fn apply_attributes(&mut self, contents: Contents, folder: &Path) -> Result<Vec<usize>> {
        let files = Vec::from_iter((0..self.entries.len()).filter(|index| self.entries[*index].is_file()));
        let attribute_files =
            files.iter().map(|index| &self.entries[*index]).filter(|file| folder_of_attributes(&file.path).is_some());
        let blobs = Vec::from_iter(attribute_files.map(|file| file.id.as_str()));
        if !(contents.convert || contents.lfs) || !self.repo.attributes_may_alter_files(&blobs)? {
            return Ok(Vec::new());
        }

        let index = Index::of(self, folder)?;
        let paths_of = |positions: &[usize]| path_list(positions.iter().map(|position| &self.entries[*position]));
        let attributes = index.attributes(paths_of(&files))?;
        if attributes.len() != files.len() {
            return Err(unreadable("check-attr"));
        }
        let files_where = |holds: &dyn Fn(&FileAttributes) -> bool| {
            Vec::from_iter(files.iter().zip(&attributes).filter(|(_, found)| holds(found)).map(|(file, _)| *file))
        };
        let converted = files_where(&|found| contents.convert && found.is_converted);
        if !converted.is_empty() {
            index.check_out(paths_of(&converted))?;
        }
        for position in converted {
            let entry = &mut self.entries[position];
            entry.bytes = Bytes::Converted(index.work_tree.join(OsStr::from_bytes(&entry.path)));
        }
        Ok(files_where(&|found| contents.lfs && found.is_lfs))
    }
}

/// What the attributes ask for one file.
struct FileAttributes {
    is_converted: bool,
    is_lfs: bool,
}

/// A scratch repository whose index holds one commit.
struct Index {
    git_dir: PathBuf,
    objects: PathBuf,
    work_tree: PathBuf,
}

impl Index {
    fn of(snapshot: &Snapshot, folder: &Path) -> Result<Self> {
        let objects = snapshot.repo.common_dir()?.join("objects");
        let index = Self { git_dir: folder.join("git"), objects, work_tree: folder.join("files") };
        init_bare_like(&index.git_dir, &snapshot.commit)?;
        std::fs::create_dir(&index.work_tree)?;
        index.git().args(["read-tree", "--end-of-options", &snapshot.commit]).run()?;
        Ok(index)
    }

    fn git(&self) -> Git {
        Git::in_work_tree(&self.git_dir, &self.work_tree).env("GIT_OBJECT_DIRECTORY", &self.objects)
    }

    fn attributes(&self, paths: Vec<u8>) -> Result<Vec<FileAttributes>> {
        const NAMES: [&str; 4] = ["eol", "ident", "working-tree-encoding", "filter"];
        let answer = self.git().args(["check-attr", "--cached", "-z", "--stdin"]).args(NAMES).input(paths).output()?;
        // Each answer is a path, the attribute's name and its value.
        let values = Vec::from_iter(answer.split_str("\0").skip(2).step_by(3));
        let (files, _) = values.as_chunks::<4>();
        let of_file = |&[eol, ident, encoding, filter]: &[&[u8]; 4]| FileAttributes {
            is_converted: eol == b"crlf" || ident == b"set" || !matches!(encoding, b"unspecified" | b"unset"),
            is_lfs: filter == b"lfs",
        };
        Ok(files.iter().map(of_file).collect())
    }

    fn check_out(&self, paths: Vec<u8>) -> Result<()> {
        let complaint = self.git().args(["checkout-index", "-z", "--stdin"]).input(paths).complaint()?;
        // Git writes a file that it cannot encode as it was committed, and still exits 0.
        if complaint.contains("failed to encode") {
            return Err(Reason::CheckoutFailed.because(format!(
                "A file cannot be given its `working-tree-encoding` ({complaint}). Correct the attribute, use the host \
                 action, which has the runner's encodings, or set `checkout: {{convert: false}}`."
            )));
        }
        Ok(())
    }
}
