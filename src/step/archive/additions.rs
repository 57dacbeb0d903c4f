//! Adds files to a folder without replacing those that it came with.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::tree::remove_tree;
use super::unpack::{Overlay, unpack};

/// The files that tars have added to one folder so far. A later tar may replace these, and no others.
#[derive(Clone, Default)]
pub(in crate::step) struct Additions(HashSet<PathBuf>);

impl Additions {
    /// Unpacks a tar that holds `folder` into `root`.
    pub(in crate::step) fn unpack(&mut self, tar: &Path, root: &Path, folder: &Path) -> io::Result<()> {
        for entry in tar::Archive::new(BufReader::new(File::open(tar)?)).entries_with_seek()? {
            let entry = entry?;
            if entry.header().entry_type().is_dir() {
                continue;
            }
            let name = entry.path()?.into_owned();
            let path = root.join(&name);
            if self.0.contains(&name) {
                remove_tree(&path)?;
            } else if path.symlink_metadata().is_err() {
                self.0.insert(name);
            }
        }
        unpack(File::open(tar)?, root, &Overlay::Cache(folder.into()))
    }

    pub(in crate::step) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.iter()
    }

    pub(in crate::step) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Copies the added files that are still below `root/folder` to the same places below `into`.
    pub(in crate::step) fn copy(&self, root: &Path, folder: &Path, into: &Path) -> io::Result<()> {
        for name in &self.0 {
            let source = root.join(name);
            let (Ok(inside), Ok(found)) = (name.strip_prefix(folder), source.symlink_metadata()) else { continue };
            let copy = into.join(inside);
            fs::create_dir_all(copy.parent().unwrap_or(into))?;
            if found.is_symlink() {
                symlink(fs::read_link(&source)?, &copy)?;
            } else if found.is_file() {
                fs::copy(&source, &copy)?;
            }
        }
        Ok(())
    }
}
