//! A build's images as an engine saved them, one for each platform.
//!
//! Docker's classic image store knows an image by the digest of its configuration, and the containerd store by that of
//! a manifest, which differs from engine to engine. Both write and read `manifest.json`, so only that is used here.

use std::io::{self, Read, Write};
use std::path::Path;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::tar_index::{TarIndex, blob_name};
use crate::support::{blocking, sha256_hex};

const MANIFEST: &str = "manifest.json";

/// The contents of a saved tar.
pub(super) struct SavedImages {
    tar: TarIndex,
    /// Sorted by id.
    pub(super) images: Vec<SavedImage>,
}

/// One image in a saved tar.
pub(super) struct SavedImage {
    /// The digest of its configuration, which covers its layers.
    pub(super) id: String,
    pub(super) platform: Platform,
    files: ImageFiles,
}

/// The kind of machine that an image is for, as its configuration and a registry's index both write it.
#[derive(Serialize, Deserialize)]
pub(super) struct Platform {
    architecture: String,
    os: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    variant: Option<String>,
}

/// An entry of `manifest.json`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ImageFiles {
    config: String,
    layers: Option<Vec<String>>,
}

impl SavedImages {
    pub(super) async fn read(archive: &Path) -> io::Result<Self> {
        let archive = archive.to_owned();
        blocking(move || Self::list(TarIndex::read(&archive)?)).await
    }

    fn list(tar: TarIndex) -> io::Result<Self> {
        let mut images = Vec::new();
        for files in serde_json::from_slice::<Vec<ImageFiles>>(&tar.document(MANIFEST)?)? {
            for layer in files.layers.iter().flatten() {
                tar.find(layer)?;
            }
            let config = tar.document(&files.config)?;
            images.push(SavedImage { id: digest_of(&config), platform: serde_json::from_slice(&config)?, files });
        }
        if images.is_empty() {
            return Err(io::Error::other("it holds no image"));
        }
        images.sort_by(|left, right| left.id.cmp(&right.id));
        Ok(Self { tar, images })
    }

    /// Returns the id that is the same on every engine: that of the only image, or else a hash of all images' ids.
    pub(super) fn id(&self) -> String {
        match &self.images[..] {
            [only] => only.id.clone(),
            several => digest_of(String::from_iter(several.iter().map(|image| image.id.as_str()))),
        }
    }

    /// Tells whether `id` names these images, on every engine or on the containerd store that saved them.
    pub(super) fn is_known_as(&self, id: &str) -> bool {
        let own = self.id();
        let names_their_manifest = || {
            let manifest = self.tar.document(&blob_name(id)).ok()?;
            let config = serde_json::from_slice::<Value>(&manifest).ok()?.pointer("/config/digest")?.clone();
            Some(digest_of(&manifest) == id && config == own)
        };
        id == own || names_their_manifest() == Some(true)
    }

    /// Writes a tar that either image store loads, in which the images have these tags and no others.
    pub(super) fn write_tagged(&self, tags: &[String], out: impl Write) -> io::Result<()> {
        let mut tar = tar::Builder::new(out);
        let mut append = |name: &str, bytes: u64, content: &mut dyn Read| {
            let mut header = tar::Header::new_gnu();
            header.set_entry_type(tar::EntryType::Regular);
            header.set_mode(0o644);
            header.set_size(bytes);
            tar.append_data(&mut header, name, content)
        };
        // The files get new names, so that none of them can pass for a manifest or an index with other tags.
        let mut renamed = IndexSet::new();
        let mut rename = |name| format!("file-{}", renamed.insert_full(name).0);
        let mut manifest = Vec::new();
        for (SavedImage { files, .. }, tag) in self.images.iter().zip(tags) {
            let layers = Vec::from_iter(files.layers.iter().flatten().map(&mut rename));
            manifest.push(json!({"Config": rename(&files.config), "RepoTags": [tag], "Layers": layers}));
        }
        let manifest = serde_json::to_vec(&manifest)?;
        append(MANIFEST, manifest.len() as u64, &mut &manifest[..])?;
        for (place, name) in renamed.into_iter().enumerate() {
            let span = self.tar.find(name)?;
            append(&format!("file-{place}"), span.bytes, &mut self.tar.open_at(span)?)?;
        }
        tar.into_inner()?.flush()
    }
}

/// Returns `sha256:…` of some bytes.
pub(super) fn digest_of(content: impl AsRef<[u8]>) -> String {
    format!("sha256:{}", sha256_hex(content))
}
