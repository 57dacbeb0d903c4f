//! A build's layer cache: a tar of the images of its stages, each of which records how its layers were made.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use oci_client::manifest::{OCI_IMAGE_INDEX_MEDIA_TYPE, OciDescriptor, OciImageIndex, OciImageManifest};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::cache_records::{CacheRecords, Record};
use super::saved::digest_of;
use super::tar_index::{Span, TarIndex, blob_name};
use crate::support::HashingWriter;

const INDEX: &str = "index.json";
const RECORDS_TYPE: &str = "application/vnd.buildkit.cacheconfig.v0";
/// The annotation that gives a layer's digest before compression.
const UNCOMPRESSED: &str = "containerd.io/uncompressed";

/// A layer cache whose files all have the hashes that their names give.
pub(super) struct LayerCache {
    pub(super) tar: TarIndex,
    /// What BuildKit may read, by digest.
    pub(super) blobs: HashMap<String, Blob>,
    /// The digest of the list of layers and records, where BuildKit starts to read.
    pub(super) index_digest: String,
}

/// Something that BuildKit reads from a cache.
pub(super) enum Blob {
    InTar(Span),
    /// The merged records, or the list that leads to them.
    InMemory(Bytes),
}

/// The parts of an image's configuration that make it a cache.
#[derive(Deserialize)]
struct ImageConfiguration {
    rootfs: RootFilesystem,
    /// A list of records, as JSON in base64.
    #[serde(rename = "moby.buildkit.cache.v0")]
    records: Option<String>,
}

#[derive(Deserialize)]
struct RootFilesystem {
    diff_ids: Option<Vec<String>>,
}

impl LayerCache {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let tar = TarIndex::read(path)?;
        if !tar.files.contains_key(INDEX) {
            return Err(io::Error::other("it is incomplete"));
        }
        let mut blobs = checked_blobs(&tar)?;
        let (mut listed, records) = read_images(&tar)?;
        let mut add = |content: String| {
            let digest = digest_of(&content);
            blobs.insert(digest.clone(), Blob::InMemory(content.into()));
            digest
        };
        let records = records.into_json();
        let size = records.len() as i64;
        listed.push(OciDescriptor {
            media_type: RECORDS_TYPE.into(),
            digest: add(records),
            size,
            ..Default::default()
        });
        let index = json!({"schemaVersion": 2, "mediaType": OCI_IMAGE_INDEX_MEDIA_TYPE, "manifests": listed});
        let index_digest = add(index.to_string());
        Ok(Self { tar, blobs, index_digest })
    }
}

/// Hashes every blob, since BuildKit would fail on a damaged layer and not build it again.
fn checked_blobs(tar: &TarIndex) -> io::Result<HashMap<String, Blob>> {
    let mut blobs = HashMap::new();
    for (name, &span) in &tar.files {
        let Some(expected) = name.strip_prefix("blobs/sha256/") else { continue };
        let mut hashing = HashingWriter::new(io::sink());
        io::copy(&mut tar.open_at(span)?, &mut hashing)?;
        if hashing.finish().0 != expected {
            return Err(io::Error::other("one of its files is damaged"));
        }
        blobs.insert(format!("sha256:{expected}"), Blob::InTar(span));
    }
    Ok(blobs)
}

/// Returns the layers and the records of all the images.
fn read_images(tar: &TarIndex) -> io::Result<(Vec<OciDescriptor>, CacheRecords)> {
    let mut layers = Vec::new();
    let mut merged = CacheRecords::default();
    for image in serde_json::from_slice::<OciImageIndex>(&tar.document(INDEX)?)?.manifests {
        let manifest: OciImageManifest = read_blob(tar, &image.digest)?;
        let configuration: ImageConfiguration = read_blob(tar, &manifest.config.digest)?;
        let Some(records) = configuration.records else { continue };
        let records: Vec<Record> = serde_json::from_slice(&STANDARD.decode(records).map_err(io::Error::other)?)?;
        merged.add(&Vec::from_iter(manifest.layers.iter().map(|layer| layer.digest.as_str())), &records)?;
        for (layer, diff_id) in manifest.layers.into_iter().zip(configuration.rootfs.diff_ids.unwrap_or_default()) {
            tar.find(&blob_name(&layer.digest))?;
            layers.push(OciDescriptor { annotations: Some([(UNCOMPRESSED.into(), diff_id)].into()), ..layer });
        }
    }
    Ok((layers, merged))
}

fn read_blob<T: DeserializeOwned>(tar: &TarIndex, digest: &str) -> io::Result<T> {
    Ok(serde_json::from_slice(&tar.document(&blob_name(digest))?)?)
}
