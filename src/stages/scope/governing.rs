//! Finds the files that decide how other files are checked out: each `.gitattributes`, and `.gitmodules`.
//!
//! Such a file is part of the source of whatever it governs, even if it is ignored or another component owns it.

use std::collections::{BTreeMap, BTreeSet};

use super::links::path_and_folders;
use crate::evidence::{FileChange, Result};
use crate::repo::{Repo, TreeEntry, folder_of_attributes, mode};

const GITMODULES: &[u8] = b".gitmodules";

/// Tells whether a file at this path can decide how others are checked out.
pub(super) fn is_governing(path: &[u8]) -> bool {
    path == GITMODULES || folder_of_attributes(path).is_some()
}

/// The paths whose checkout a change may alter, beyond those that it touches.
#[derive(Default)]
pub(super) struct Governed {
    pub(super) files: Vec<Vec<u8>>,
    /// These include the submodules that the change itself moves.
    pub(super) submodules: Vec<Vec<u8>>,
}

impl Governed {
    pub(super) fn by(changes: &[FileChange], repo: &Repo, head: &str) -> Result<Self> {
        let mut governed = Self::default();
        let mut folders = BTreeSet::new();
        let mut attribute_blobs = Vec::new();
        let mut changes_gitmodules = false;
        for change in changes {
            let old_path = change.old_path.as_ref().unwrap_or(&change.path);
            let sides = [(old_path, &change.old_mode, &change.old_blob), (&change.path, &change.mode, &change.blob)];
            for (path, file_mode, blob) in sides {
                changes_gitmodules |= path.0 == GITMODULES;
                if file_mode == mode::SUBMODULE {
                    governed.submodules.push(path.0.clone());
                } else if let Some(folder) = folder_of_attributes(&path.0).filter(|_| is_file(file_mode)) {
                    folders.insert(folder);
                    attribute_blobs.push(blob.clone());
                }
            }
        }
        if folders.is_empty() && !changes_gitmodules {
            return Ok(governed);
        }

        repo.walk(head, |entry| {
            if entry.mode == mode::SUBMODULE && changes_gitmodules {
                governed.submodules.push(entry.path.into());
            } else if is_file(entry.mode) && folder_of_attributes(entry.path).is_some() {
                attribute_blobs.push(entry.id.into());
            } else if is_file(entry.mode) && path_and_folders(entry.path).any(|folder| folders.contains(folder)) {
                governed.files.push(entry.path.into());
            }
        })?;
        if !repo.attributes_may_alter_files(&attribute_blobs)? {
            governed.files.clear();
        }
        Ok(governed)
    }
}

fn is_file(file_mode: &str) -> bool {
    matches!(file_mode, mode::FILE | mode::EXECUTABLE)
}

/// The governing files of one commit that are not every component's source anyway.
#[derive(Default)]
pub(super) struct GoverningFiles {
    /// The attributes files, by their folder. The root is empty.
    attributes: BTreeMap<Vec<u8>, GoverningFile>,
    gitmodules: Option<GoverningFile>,
    /// The blob of every attributes file, since one can cancel what another asks for.
    attribute_blobs: Vec<String>,
}

struct GoverningFile {
    path: Vec<u8>,
    blob: String,
    /// The sets of source files that hold something which it governs.
    governed: BTreeSet<usize>,
}

impl GoverningFiles {
    pub(super) fn note(&mut self, entry: TreeEntry, is_source_of_all: bool) {
        if !is_file(entry.mode) {
            return;
        }
        let file = || GoverningFile { path: entry.path.into(), blob: entry.id.into(), governed: BTreeSet::new() };
        if let Some(folder) = folder_of_attributes(entry.path) {
            self.attribute_blobs.push(entry.id.into());
            if !is_source_of_all {
                self.attributes.insert(folder.into(), file());
            }
        } else if entry.path == GITMODULES && !is_source_of_all {
            self.gitmodules = Some(file());
        }
    }

    /// Forgets the attributes files if none of them can alter a file's bytes.
    pub(super) fn drop_harmless(&mut self, repo: &Repo) -> Result<()> {
        if !self.attributes.is_empty() && !repo.attributes_may_alter_files(&self.attribute_blobs)? {
            self.attributes.clear();
        }
        Ok(())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.attributes.is_empty() && self.gitmodules.is_none()
    }

    /// Records that `sets` hold an entry, and so depend on the files that govern it.
    pub(super) fn extend_to(&mut self, entry: TreeEntry, sets: &BTreeSet<usize>) {
        if entry.mode == mode::SUBMODULE {
            self.gitmodules.iter_mut().for_each(|file| file.governed.extend(sets));
            return;
        }
        for folder in path_and_folders(entry.path) {
            if let Some(file) = self.attributes.get_mut(folder) {
                file.governed.extend(sets);
            }
        }
    }

    /// Returns each file with the sets that depend on it.
    pub(super) fn files(&self) -> impl Iterator<Item = (TreeEntry<'_>, &BTreeSet<usize>)> {
        let files = self.attributes.values().chain(&self.gitmodules);
        files.map(|file| (TreeEntry { mode: mode::FILE, id: &file.blob, path: &file.path }, &file.governed))
    }
}
