//! What a folder holds, by hash.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::Limit;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Entry {
    Folder,
    File {
        sha256: String,
        bytes: u64,
        is_executable: bool,
    },
    Link(PathBuf),
    /// A pipe, socket or device, which no release holds.
    Other,
}

pub(super) struct Tree {
    pub(super) root: PathBuf,
    /// By path below the root, so a folder comes before what it holds.
    pub(super) entries: BTreeMap<PathBuf, Entry>,
}

impl Tree {
    /// Follows no link below `root`.
    pub(super) fn read(root: &Path, limit: &Limit) -> io::Result<Self> {
        let mut entries = BTreeMap::new();
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            for found in fs::read_dir(root.join(&folder))? {
                let found = found?;
                let (path, metadata) = (folder.join(found.file_name()), found.metadata()?);
                let entry = if metadata.is_dir() {
                    folders.push(path.clone());
                    Entry::Folder
                } else if metadata.is_symlink() {
                    Entry::Link(fs::read_link(found.path())?)
                } else if metadata.is_file() {
                    let is_executable = metadata.permissions().mode() & 0o100 != 0;
                    Entry::File { sha256: hash(&found.path(), limit)?, bytes: metadata.len(), is_executable }
                } else {
                    Entry::Other
                };
                entries.insert(path, entry);
            }
        }
        Ok(Self { root: root.into(), entries })
    }

    /// The path, SHA-256 and size of each regular file.
    pub(super) fn files(&self) -> impl Iterator<Item = (&Path, &str, u64)> {
        self.entries.iter().filter_map(|(path, entry)| match entry {
            Entry::File { sha256, bytes, .. } => Some((path.as_path(), sha256.as_str(), *bytes)),
            _ => None,
        })
    }
}

fn hash(path: &Path, limit: &Limit) -> io::Result<String> {
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), [0; 1 << 16]);
    loop {
        limit.check()?;
        match file.read(&mut buffer)? {
            0 => return Ok(hex::encode(hasher.finalize())),
            length => hasher.update(&buffer[..length]),
        }
    }
}
