//! Reads single files out of a tar that an engine saved, without unpacking it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Take};
use std::path::{Path, PathBuf};

/// The most that a manifest or an image's configuration may hold.
const MAX_DOCUMENT_BYTES: u64 = 16 << 20;

/// Where a file's content lies in a tar.
#[derive(Debug, Clone, Copy)]
pub(super) struct Span {
    pub(super) start: u64,
    pub(super) bytes: u64,
}

/// A tar, and the places of its files.
pub(super) struct TarIndex {
    path: PathBuf,
    pub(super) files: BTreeMap<String, Span>,
}

impl TarIndex {
    pub(super) fn read(path: &Path) -> io::Result<Self> {
        let mut files = BTreeMap::new();
        let mut links = Vec::new();
        for entry in tar::Archive::new(File::open(path)?).entries_with_seek()? {
            let entry = entry?;
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            if let Some(target) = entry.link_name_bytes() {
                links.push((name, String::from_utf8_lossy(&target).into_owned()));
            } else if entry.header().entry_type().is_file() {
                files.insert(name, Span { start: entry.raw_file_position(), bytes: entry.size() });
            }
        }
        // Engines before Docker 25 save a repeated layer as a link to `../ID/layer.tar`.
        for (name, target) in links {
            if let Some(&span) = files.get(target.trim_start_matches("../")) {
                files.insert(name, span);
            }
        }
        Ok(Self { path: path.to_owned(), files })
    }

    pub(super) fn find(&self, name: &str) -> io::Result<Span> {
        let missing = || io::Error::new(ErrorKind::InvalidData, format!("it holds no {name:?}"));
        self.files.get(name).copied().ok_or_else(missing)
    }

    pub(super) fn open_at(&self, span: Span) -> io::Result<Take<File>> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(span.start))?;
        Ok(file.take(span.bytes))
    }

    /// Returns the content of a small file.
    pub(super) fn document(&self, name: &str) -> io::Result<Vec<u8>> {
        let span = self.find(name)?;
        if span.bytes > MAX_DOCUMENT_BYTES {
            return Err(io::Error::new(ErrorKind::InvalidData, format!("its {name:?} is over 16 MiB")));
        }
        let mut content = Vec::new();
        self.open_at(span)?.read_to_end(&mut content)?;
        Ok(content)
    }
}

/// Returns the name under which an engine saves the blob that has this digest.
pub(super) fn blob_name(digest: &str) -> String {
    format!("blobs/{}", digest.replacen(':', "/", 1))
}
