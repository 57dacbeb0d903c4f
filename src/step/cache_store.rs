//! The folder in which one gate or build keeps its caches.
//!
//! The newest tars lie at its top. A file beside them names the plan that wrote them. Once that plan has been released,
//! they move to a folder for its environment, where later plans find them until another release's replace them.
//! Anyone may have written any of this, so a name here is only a hint at which receipt to read.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::archive::{new_tar, remove_tree, replace_tar};
use crate::config::Need;
use crate::evidence::{is_sha256, short};
use crate::support::{hash_file, sha256_hex};

/// The file that holds the digest of the plan that wrote the tars beside it.
const WRITER: &str = "plan";
const DIGEST_BYTES: u64 = 64;
const RELEASED: &str = "released-";

/// The SHA-256 of each of a step's cache files, by the file's name.
pub type CacheHashes = BTreeMap<String, String>;

/// Which files a step's caches are restored from.
#[derive(Debug, Clone)]
pub enum CacheSource {
    /// Whatever the step saved last.
    Newest,
    /// Only these files.
    Only(Vec<PathBuf>),
}

impl CacheSource {
    /// Returns the file to restore for the cache that is saved as `tar`, if any may be.
    pub(super) fn file_for(&self, tar: &Path) -> Option<PathBuf> {
        match self {
            Self::Newest => Some(tar.to_owned()),
            Self::Only(files) => files.iter().find(|file| file.file_name() == tar.file_name()).cloned(),
        }
    }
}

/// One set of a step's cache files. Its methods block.
#[derive(Clone)]
pub struct CacheStore(PathBuf);

impl CacheStore {
    /// Returns a step's newest files. There are none if a symbolic link stands in their folder's place, since a
    /// checked-out pull request could aim one anywhere.
    pub(super) fn of(cache_folder: &Path, owner: &Need) -> Option<Self> {
        let folder = cache_folder.join(owner.to_string());
        (!cache_folder.is_symlink() && !folder.is_symlink()).then_some(Self(folder))
    }

    /// Returns the files that were kept from a release to this environment.
    pub fn released_to(&self, environment: &str) -> Self {
        Self(self.0.join(format!("{RELEASED}{}", short(&sha256_hex(environment.to_lowercase())))))
    }

    pub(super) fn path_of(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// Returns the digest of the plan that is said to have written the files.
    pub fn writer(&self) -> Option<String> {
        let file = self.path_of(WRITER);
        fs::symlink_metadata(&file).ok().filter(|found| found.is_file() && found.len() == DIGEST_BYTES)?;
        fs::read_to_string(file).ok().filter(|digest| is_sha256(digest))
    }

    pub fn name_writer(&self, digest: &str) -> io::Result<()> {
        let file = self.path_of(WRITER);
        let fresh = new_tar(&file)?;
        fs::write(&fresh, digest)?;
        replace_tar(fresh, &file)
    }

    /// Lists the tars. A link is none.
    pub fn tars(&self) -> io::Result<Vec<PathBuf>> {
        let mut tars = self.entries()?;
        tars.retain(|path| {
            path.extension().is_some_and(|ending| ending == "tar") && !path.is_symlink() && path.is_file()
        });
        Ok(tars)
    }

    pub fn hashes(&self) -> io::Result<CacheHashes> {
        self.tars()?.iter().map(|tar| Ok((name_of(tar), hash_file(tar)?.0))).collect()
    }

    /// Moves the tars, and the name of their writer, into the place of `other`.
    pub fn move_to(&self, other: &Self) -> io::Result<()> {
        remove_tree(&other.0)?;
        fs::create_dir(&other.0)?;
        let mut files = self.tars()?.into_iter().chain([self.path_of(WRITER)]);
        files.try_for_each(|file| fs::rename(&file, other.path_of(&name_of(&file))))
    }

    /// Removes all but what was kept from releases, so that any tar that is found here later is a new one.
    pub fn clear(&self) -> io::Result<()> {
        self.entries()?
            .iter()
            .filter(|path| !name_of(path).starts_with(RELEASED) || path.is_file())
            .try_for_each(|path| remove_tree(path))
    }

    fn entries(&self) -> io::Result<Vec<PathBuf>> {
        if self.0.is_symlink() || !self.0.is_dir() {
            return Ok(Vec::new());
        }
        fs::read_dir(&self.0)?.map(|entry| Ok(entry?.path())).collect()
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
