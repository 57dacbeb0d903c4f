//! A build's layer cache: a tar of the images of its stages, each of which records how its layers were made.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use super::saved::digest_of;
use super::tar_index::{Span, TarIndex};
use crate::support::HashingWriter;

const INDEX: &str = "index.json";

/// A layer cache whose files all have the hashes that their names give.
pub(super) struct LayerCache {
    pub(super) tar: TarIndex,
    /// The layers, configurations, manifests and index, by digest.
    pub(super) blobs: HashMap<String, Span>,
    /// The digest of the list of images, where BuildKit starts to read.
    pub(super) index_digest: String,
}

impl LayerCache {
    /// Opens a cache and checks all of it, since BuildKit would fail on a damaged layer and not build it again.
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let tar = TarIndex::read(path)?;
        if !tar.files.contains_key(INDEX) {
            return Err(io::Error::other("it is incomplete, as it always is from an engine before Docker 25"));
        }
        let index_digest = digest_of(tar.document(INDEX)?);
        let mut blobs = HashMap::from([(index_digest.clone(), tar.find(INDEX)?)]);
        for (name, &span) in &tar.files {
            let Some(expected) = name.strip_prefix("blobs/sha256/") else { continue };
            let mut hashing = HashingWriter::new(io::sink());
            io::copy(&mut tar.open_at(span)?, &mut hashing)?;
            if hashing.finish().0 != expected {
                return Err(io::Error::other("one of its files is damaged"));
            }
            blobs.insert(format!("sha256:{expected}"), span);
        }
        Ok(Self { tar, blobs, index_digest })
    }
}
