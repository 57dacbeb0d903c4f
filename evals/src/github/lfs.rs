//! Git LFS: the batch API beside each repository, and the objects on the storage server.

use axum::http::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::State;
use super::http::{Answer, Reply, Request};

const BATCH_PATH: &str = ".git/info/lfs/objects/batch";
const OBJECTS_PATH: &str = "/lfs/";
/// The header that a batch answer tells clients to send to the storage server.
const TICKET: &str = "RemoteAuth ticket";
const MAX_BATCH: usize = 100;

#[derive(Deserialize)]
struct Batch {
    operation: String,
    objects: Vec<Object>,
}

#[derive(Deserialize)]
struct Object {
    oid: String,
    size: u64,
}

pub(super) fn is_batch(request: &Request) -> bool {
    request.method == Method::POST && request.path.ends_with(BATCH_PATH)
}

pub(super) fn is_object(request: &Request) -> bool {
    request.path.starts_with(OBJECTS_PATH)
}

impl State {
    /// Stores an LFS object, and returns the text of its pointer.
    pub fn add_lfs_object(&mut self, content: impl Into<Vec<u8>>) -> String {
        let content = content.into();
        let (oid, size) = (crate::sha256(&content), content.len());
        self.lfs_objects.insert(oid.clone(), content);
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {size}\n")
    }

    pub(super) fn answer_lfs_batch(&self, request: &Request) -> Answer {
        self.open_repository(request.path[1..].trim_end_matches(BATCH_PATH), request)?;
        let batch: Batch = request.json()?;
        if batch.objects.len() > MAX_BATCH {
            return Err(Reply::error(413, "More than 100 objects specified."));
        }
        let objects = Vec::from_iter(batch.objects.iter().map(|object| self.lfs_action(&batch.operation, object)));
        Ok(Reply::bytes(200, "application/vnd.git-lfs+json", json!({"objects": objects}).to_string()))
    }

    fn lfs_action(&self, operation: &str, Object { oid, size }: &Object) -> Value {
        let mut link = json!({"href": format!("{}{OBJECTS_PATH}{oid}", self.urls.storage)});
        if self.lfs_links_have_a_header {
            link["header"] = json!({"Authorization": TICKET});
        }
        match (operation, self.lfs_objects.contains_key(oid)) {
            ("download", true) => json!({"oid": oid, "size": size, "actions": {"download": link}}),
            ("download", false) => {
                let error = json!({"code": 404, "message": "Object does not exist on the server"});
                json!({"oid": oid, "size": size, "error": error})
            }
            (_, true) => json!({"oid": oid, "size": size}),
            (_, false) => json!({"oid": oid, "size": size, "actions": {"upload": link}}),
        }
    }

    pub(super) fn transfer_lfs_object(&mut self, request: &Request) -> Answer {
        if self.lfs_links_have_a_header && request.header("authorization") != Some(TICKET) {
            return Err(Reply::error(403, "The link's header is missing."));
        }
        let oid = request.path.trim_start_matches(OBJECTS_PATH);
        if request.method == Method::PUT {
            self.lfs_objects.insert(oid.to_owned(), request.body.to_vec());
            return Ok(Reply::bytes(200, "text/plain", ""));
        }
        let content = self.lfs_objects.get(oid).ok_or_else(Reply::not_found)?;
        Ok(Reply::bytes(200, "application/octet-stream", content.clone()))
    }
}
