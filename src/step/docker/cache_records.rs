//! Merges the records that several images carry of how their layers were made, into one cache in BuildKit's own format.
//!
//! BuildKit can read the images themselves. But an image also has records, without layers, for the stages that it
//! copied from, and BuildKit picks at random between two images' records of one instruction.

use std::collections::HashMap;
use std::io;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// No build has a chain of instructions this long. A longer one is a circle.
const MAX_DEPTH: usize = 1000;

/// The merged records, and the layers that they name by their places.
#[derive(Default)]
pub(super) struct CacheRecords {
    layers: Vec<Value>,
    records: IndexMap<Key, Results>,
}

/// An instruction or a source, and the layers that it is known to give.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    #[serde(flatten)]
    key: Key,
    #[serde(flatten)]
    results: Results,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Key {
    digest: String,
    /// For each of the instruction's inputs, the records that it may be.
    #[serde(default)]
    inputs: Vec<Vec<Link>>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Link {
    #[serde(default)]
    selector: String,
    /// The place of the other record.
    link: usize,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Results {
    #[serde(default)]
    layers: Vec<TopLayer>,
    #[serde(default)]
    chains: Vec<Chain>,
}

/// A result that is one layer with all those below it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct TopLayer {
    layer: usize,
    created_at: Option<String>,
}

/// A result that is exactly these layers, as `COPY --link` makes them.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Chain {
    layers: Vec<usize>,
    created_at: Option<String>,
}

impl CacheRecords {
    /// Adds one image, given the digests of its layers from the lowest up, and its records.
    pub(super) fn add(&mut self, layers: &[&str], records: &[Record]) -> io::Result<()> {
        let first = self.layers.len();
        for (place, blob) in layers.iter().enumerate() {
            let parent = if place == 0 { json!(-1) } else { json!(first + place - 1) };
            self.layers.push(json!({"blob": blob, "parent": parent}));
        }
        let merged_layer = |place: usize| layers.get(place).map(|_| first + place).ok_or_else(malformed);
        let mut merged_places = HashMap::new();
        for (place, record) in records.iter().enumerate() {
            let merged = self.merge_key(records, place, &mut merged_places, 0)?;
            let results = &mut self.records[merged];
            for top in &record.results.layers {
                results.layers.push(TopLayer { layer: merged_layer(top.layer)?, ..top.clone() });
            }
            for chain in &record.results.chains {
                let layers = chain.layers.iter().copied().map(merged_layer).collect::<io::Result<_>>()?;
                results.chains.push(Chain { layers, ..chain.clone() });
            }
        }
        Ok(())
    }

    /// Returns the merged place of the record at `place`, which is that of an equal record if there is one already.
    fn merge_key(
        &mut self,
        records: &[Record],
        place: usize,
        merged_places: &mut HashMap<usize, usize>,
        depth: usize,
    ) -> io::Result<usize> {
        if let Some(&merged) = merged_places.get(&place) {
            return Ok(merged);
        }
        let mut key = records.get(place).filter(|_| depth < MAX_DEPTH).ok_or_else(malformed)?.key.clone();
        for input in key.inputs.iter_mut().flatten() {
            input.link = self.merge_key(records, input.link, merged_places, depth + 1)?;
        }
        let entry = self.records.entry(key);
        let merged = entry.index();
        entry.or_default();
        merged_places.insert(place, merged);
        Ok(merged)
    }

    /// Returns the cache's configuration, as BuildKit reads it.
    pub(super) fn into_json(self) -> String {
        let records = Vec::from_iter(self.records.into_iter().map(|(key, results)| Record { key, results }));
        json!({"layers": self.layers, "records": records}).to_string()
    }
}

fn malformed() -> io::Error {
    io::Error::other("its records do not fit together")
}
