//! Reading many git objects through one process, and working out the id that git would give one.

use aws_lc_rs::digest::{Context, Digest, SHA1_FOR_LEGACY_USE_ONLY, SHA256};

use super::entry::MAX_FILE_BYTES;
use crate::evidence::{Reason, Result};
use crate::repo::Repo;

/// A git object as a clone has it.
#[derive(Clone, Copy)]
pub(super) enum Object<'a> {
    Missing,
    TooLarge,
    Blob(&'a [u8]),
    Tree(&'a [u8]),
    Other(&'a [u8]),
}

impl<'a> Object<'a> {
    /// The error continues a sentence that begins with the file's name.
    pub(super) fn file(self) -> Result<&'a [u8], String> {
        match self {
            Self::Blob(bytes) => Ok(bytes),
            Self::Missing => Err("is not in this clone; fetch the branch without a filter".into()),
            Self::TooLarge => Err(format!("is larger than the limit of {MAX_FILE_BYTES} bytes")),
            Self::Tree(_) | Self::Other(_) => Err("is not a file".into()),
        }
    }
}

/// Visits each of `names`, which are ids or `tree:path`, in order and with its index.
pub(super) fn read(
    repo: &Repo,
    names: impl IntoIterator<Item = impl AsRef<str>>,
    mut visit: impl FnMut(usize, Object),
) -> Result<()> {
    let names = Vec::from_iter(names);
    if names.iter().any(|name| name.as_ref().contains('\n')) {
        return Err(Reason::UsageInvalid.because("the ledger's path has a line break in it; choose another"));
    }
    let mut bytes = Vec::new();
    repo.read_objects_offline(&names, |index, found| {
        let object = match found {
            None => Object::Missing,
            Some((header, _)) if header.size > MAX_FILE_BYTES as u64 => Object::TooLarge,
            Some((header, content)) => {
                bytes.resize(header.size as usize, 0);
                content.read_exact(&mut bytes)?;
                match header.kind {
                    "blob" => Object::Blob(&bytes),
                    "tree" => Object::Tree(&bytes),
                    _ => Object::Other(&bytes),
                }
            }
        };
        visit(index, object);
        Ok(())
    })
}

/// The file at `path` in a commit or tree.
pub(super) fn read_file(repo: &Repo, tree: &str, path: &str) -> Result<Option<Vec<u8>>> {
    let mut found = Ok(None);
    read(repo, [format!("{tree}:{path}")], |_, object| {
        if !matches!(object, Object::Missing) {
            found = object.file().map(|bytes| Some(bytes.to_vec()));
        }
    })?;
    found.map_err(|why| Reason::LedgerInvalid.because(format!("the ledger's {path} {why}")))
}

/// `like` is any id of the repository, in hex: its length tells which hash the repository uses.
pub(super) fn id_of(kind: &str, content: &[u8], like: &str) -> Digest {
    let mut hash = Context::new(if like.len() == 64 { &SHA256 } else { &SHA1_FOR_LEGACY_USE_ONLY });
    hash.update(format!("{kind} {}\0", content.len()).as_bytes());
    hash.update(content);
    hash.finish()
}
