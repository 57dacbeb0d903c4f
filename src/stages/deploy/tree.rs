//! Lists what a folder holds, with the hash of each file.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use sha2::Digest;

use super::limit::Limit;

const PIECE_BYTES: usize = 1 << 16;

/// A file's hash. It is not kept as text, since a release and its rollback can have 100,000 files each.
pub(super) type Sha256 = [u8; 32];

/// What is at one path of a [`Tree`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum TreeItem {
    Folder,
    File {
        sha256: Sha256,
        bytes: u64,
        is_executable: bool,
    },
    Link(PathBuf),
    /// A pipe, socket or device, which no release holds.
    Other,
}

impl TreeItem {
    /// Reads what is at `path`, without following it if it is a link.
    pub(super) fn read(path: &Path, limit: &Limit) -> io::Result<Self> {
        let metadata = path.symlink_metadata()?;
        Ok(if metadata.is_dir() {
            Self::Folder
        } else if metadata.is_symlink() {
            Self::Link(fs::read_link(path)?)
        } else if metadata.is_file() {
            let is_executable = metadata.permissions().mode() & 0o100 != 0;
            Self::File { sha256: hash(path, limit)?, bytes: metadata.len(), is_executable }
        } else {
            Self::Other
        })
    }
}

/// A regular file of a [`Tree`].
#[derive(Clone, Copy)]
pub(super) struct HashedFile<'a> {
    /// The path below the tree's root.
    pub(super) path: &'a Path,
    pub(super) sha256: &'a Sha256,
    pub(super) bytes: u64,
}

/// The contents of a folder, at any depth, as they were when it was read.
#[derive(Default)]
pub(super) struct Tree {
    pub(super) root: PathBuf,
    /// The entries are sorted by their path below the root, so a folder comes before what it holds.
    pub(super) entries: BTreeMap<PathBuf, TreeItem>,
    /// For a tree that is known only from a list: the hash and length of what each compressed file holds. Such a tree
    /// has no root, and none of its files can be opened.
    pub(super) listed_unpacked: Option<BTreeMap<PathBuf, (String, u64)>>,
}

impl Tree {
    /// Reads and hashes everything below `root`, without following links.
    pub(super) fn read(root: &Path, limit: &Limit) -> io::Result<Self> {
        let mut entries = Vec::new();
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            for found in fs::read_dir(root.join(&folder))? {
                let found = found?;
                let mut path = folder.join(found.file_name());
                path.shrink_to_fit();
                let entry = TreeItem::read(&found.path(), limit)?;
                if entry == TreeItem::Folder {
                    folders.push(path.clone());
                }
                entries.push((path, entry));
            }
        }
        // A map that is made in one go has full nodes, and so takes half the room.
        Ok(Self { root: root.into(), entries: BTreeMap::from_iter(entries), listed_unpacked: None })
    }

    /// Returns the regular files, leaving out folders and links.
    pub(super) fn files(&self) -> impl Iterator<Item = HashedFile<'_>> {
        self.entries.iter().filter_map(|(path, entry)| match entry {
            TreeItem::File { sha256, bytes, .. } => Some(HashedFile { path, sha256, bytes: *bytes }),
            _ => None,
        })
    }
}

/// Hashes a file piece by piece, so that a cancelled job does not wait for the end of a large one.
fn hash(path: &Path, limit: &Limit) -> io::Result<Sha256> {
    let mut file = BufReader::with_capacity(PIECE_BYTES, File::open(path)?);
    let mut hash = sha2::Sha256::new();
    loop {
        limit.check()?;
        let piece = file.fill_buf()?;
        if piece.is_empty() {
            return Ok(hash.finalize().into());
        }
        hash.update(piece);
        let length = piece.len();
        file.consume(length);
    }
}
