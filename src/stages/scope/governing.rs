//! Finds the files that decide how other files are checked out: each `.gitattributes`, and `.gitmodules`.
//!
//! Such a file is part of the source of whatever it governs, even if it is ignored or another component owns it.

use std::collections::{BTreeMap, BTreeSet};

use super::links::path_and_folders;
use crate::evidence::Result;
use crate::repo::{Repo, TreeEntry, folder_of_attributes, mode};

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
        if !matches!(entry.mode, mode::FILE | mode::EXECUTABLE) {
            return;
        }
        let file = || GoverningFile { path: entry.path.into(), blob: entry.id.into(), governed: BTreeSet::new() };
        if let Some(folder) = folder_of_attributes(entry.path) {
            self.attribute_blobs.push(entry.id.into());
            if !is_source_of_all {
                self.attributes.insert(folder.strip_suffix(b"/").unwrap_or(folder).into(), file());
            }
        } else if entry.path == b".gitmodules" && !is_source_of_all {
            self.gitmodules = Some(file());
        }
    }

    /// Forgets the attributes files if none of them can alter a file's bytes.
    pub(super) fn drop_harmless(&mut self, repo: &Repo) -> Result<()> {
        let blobs = Vec::from_iter(self.attribute_blobs.iter().map(String::as_str));
        if !self.attributes.is_empty() && !repo.attributes_may_alter_files(&blobs)? {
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
