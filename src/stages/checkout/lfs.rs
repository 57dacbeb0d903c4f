//! Fetches Git LFS objects through the batch API, and keeps only those that match their pointers.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use bstr::ByteSlice;
use futures::future::join_all;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::{Method, Response, StatusCode};
use serde::Deserialize;
use serde_json::json;
use tempfile::NamedTempFile;
use tokio::sync::Semaphore;
use url::Url;

use super::access::{Access, Request};
use super::files::Module;
use super::pointer::{LfsFile, Pointer};
use super::{Checkout, FETCHES_AT_ONCE};
use crate::evidence::{Failure, OrFail, Reason, RepoPath, Result};
use crate::repo::Bytes;
use crate::support::{Backoff, HashingWriter, blocking, locked};

const MEDIA_TYPE: HeaderValue = HeaderValue::from_static("application/vnd.git-lfs+json");
/// GitHub answers for no more objects than this in one request.
const BATCH_SIZE: usize = 100;
/// A pull request chooses both the sizes and the server, so the total has a limit.
const MAX_TOTAL_GIB: u64 = 10;
const MAX_BATCH_ANSWER_BYTES: u64 = 4 << 20;
const MAX_QUOTED_CHARACTERS: usize = 200;
const RETRIES: u64 = 2;
const RETRY_BACKOFF: Backoff = Backoff::growing(Duration::from_millis(500), 4.0, Duration::from_secs(2));
const LONGEST_THROTTLE: Duration = Duration::from_secs(120);

/// What the LFS files of one checkout, its submodules included, add up to so far.
#[derive(Default)]
pub(super) struct LfsTotal(Mutex<u64>);

impl LfsTotal {
    /// Counts a module's files before any is fetched, and refuses a total over the limit. Each copy of an object takes
    /// room of its own.
    pub(super) fn add(&self, module: &Module, files: &[LfsFile]) -> Result<()> {
        let mut total = locked(&self.0);
        *total = files.iter().fold(*total, |total, file| total.saturating_add(file.pointer.size));
        match files.iter().max_by_key(|file| file.pointer.size) {
            Some(largest) if *total > MAX_TOTAL_GIB << 30 => Err(Reason::CheckoutFailed.because(format!(
                "The commit's Git LFS files add up to more than the limit of {MAX_TOTAL_GIB} GiB; `{}` has {} bytes. \
                 Remove some, or set `checkout: {{lfs: false}}`.",
                RepoPath(module.path_of(&module.snapshot.entries[largest.position].path)),
                largest.pointer.size
            ))),
            _ => Ok(()),
        }
    }
}

impl Checkout {
    /// Gives each LFS file of a module its content, from a local clone's own objects or else from the server.
    pub(super) async fn fill_lfs_files(&self, module: Module, files: Vec<LfsFile>) -> Result<Module> {
        let pointers = BTreeSet::from_iter(files.iter().map(|file| file.pointer.clone()));
        let (mut module, in_clone, endpoint) = blocking(move || {
            let objects = module.snapshot.repo.lfs_objects()?;
            let found =
                pointers.into_iter().filter_map(|pointer| pointer.find_in(&objects).map(|file| (pointer, file)));
            let in_clone: BTreeMap<Pointer, PathBuf> = found.collect();
            let endpoint = endpoint_of(&module)?;
            Result::<_>::Ok((module, in_clone, endpoint))
        })
        .await?;

        let folder = self.0.runner.scratch().join("lfs");
        std::fs::create_dir_all(&folder)?;
        let _turn = self.0.lfs_turn.lock().await;
        let is_missing =
            |file: &&LfsFile| !in_clone.contains_key(&file.pointer) && !file_in(&folder, &file.pointer).exists();
        let missing: BTreeMap<&Pointer, &LfsFile> =
            files.iter().filter(is_missing).map(|file| (&file.pointer, file)).collect();
        let pointers = Vec::from_iter(missing.keys().copied());
        for batch in pointers.chunks(BATCH_SIZE) {
            let fetched = match &endpoint {
                Ok(endpoint) => Download { access: &self.0.access, endpoint, folder: &folder }.all(batch).await,
                Err(cause) => Err((batch[0], Reason::CheckoutFailed.because(*cause))),
            };
            fetched.map_err(|(pointer, failure)| unavailable(&module, missing[pointer], failure))?;
        }

        for LfsFile { position, pointer } in &files {
            let content = in_clone.get(pointer).cloned().unwrap_or_else(|| file_in(&folder, pointer));
            module.snapshot.entries[*position].bytes = Bytes::Lfs(content);
        }
        Ok(module)
    }
}

/// Returns the address of a module's LFS server as git-lfs finds it, or says why there is none.
fn endpoint_of(module: &Module) -> Result<Result<Url, &'static str>> {
    let settings = module.snapshot.settings(".lfsconfig")?;
    let setting = |name: &str| settings.iter().rev().find(|(key, _)| key == name.as_bytes());
    if let Some((_, written)) = setting("lfs.url").or_else(|| setting("remote.origin.lfsurl")) {
        let endpoint = module.resolve(&written.to_str_lossy(), None);
        return Ok(endpoint.map_err(|_| "`.lfsconfig` does not give the address of a server"));
    }
    let Some(repository) = module.address()? else {
        return Ok(Err("this clone lacks it, and has no `origin` on a server; run `git lfs fetch`"));
    };
    let repository = repository.as_str();
    Ok(module.resolve(&format!("{}.git/info/lfs", repository.strip_suffix(".git").unwrap_or(repository)), None))
}

/// Returns the place of a downloaded object. A file is there only once it has been checked against that very pointer.
fn file_in(folder: &Path, pointer: &Pointer) -> PathBuf {
    folder.join(format!("{}-{}", pointer.oid, pointer.size))
}

fn unavailable(module: &Module, file: &LfsFile, failure: Failure) -> Failure {
    if failure.reason != Reason::CheckoutFailed {
        return failure;
    }
    Reason::CheckoutFailed.because(format!(
        "The content of the Git LFS file `{}` cannot be fetched: {failure}. Upload it with `git lfs push --all \
         origin`, \
         and give a private server a token in `checkout.credentials`. If no step needs it, set \
         `checkout: {{lfs: false}}`.",
        RepoPath(module.path_of(&module.snapshot.entries[file.position].path))
    ))
}

#[derive(Deserialize)]
struct BatchAnswer {
    objects: Vec<BatchObject>,
}

#[derive(Deserialize)]
struct BatchObject {
    oid: String,
    /// Whether the action needs no credential of ours.
    authenticated: Option<bool>,
    actions: Option<Actions>,
    error: Option<ServerMessage>,
}

#[derive(Deserialize)]
struct Actions {
    download: Option<Action>,
}

#[derive(Deserialize)]
struct Action {
    href: String,
    header: Option<HashMap<String, String>>,
}

#[derive(Deserialize)]
struct ServerMessage {
    message: String,
}

impl ServerMessage {
    fn quoted(&self) -> String {
        format!("{:?}", String::from_iter(self.message.chars().take(MAX_QUOTED_CHARACTERS)))
    }
}

/// Why a request did not give what it asked for.
struct Miss {
    failure: Failure,
    /// The least time to wait before another try, or None if another cannot help.
    retry_after: Option<Duration>,
}

impl Miss {
    fn lasting(cause: impl Into<String>) -> Self {
        Self { failure: Reason::CheckoutFailed.because(cause), retry_after: None }
    }
}

/// A lost connection is worth another try, and a missing secret or a full disk is not.
impl From<Failure> for Miss {
    fn from(failure: Failure) -> Self {
        Self { retry_after: (failure.reason == Reason::CheckoutFailed).then_some(Duration::ZERO), failure }
    }
}

/// The download of objects from one server into one folder.
struct Download<'a> {
    access: &'a Access,
    endpoint: &'a Url,
    folder: &'a Path,
}

impl Download<'_> {
    /// Downloads one batch of objects, or returns the first that cannot be had.
    async fn all<'p>(&self, batch: &[&'p Pointer]) -> Result<(), (&'p Pointer, Failure)> {
        let mut pauses = RETRY_BACKOFF.pauses(RETRIES);
        let mut wanted = batch.to_vec();
        // Each try asks for new links, since they expire.
        while let Err((pointer, miss)) = self.try_once(&wanted).await {
            match (miss.retry_after, pauses.next()) {
                (Some(least), Some(pause)) => tokio::time::sleep(pause.max(least)).await,
                _ => return Err((pointer, miss.failure)),
            }
            wanted.retain(|pointer| !file_in(self.folder, pointer).exists());
        }
        Ok(())
    }

    async fn try_once<'p>(&self, wanted: &[&'p Pointer]) -> Result<(), (&'p Pointer, Miss)> {
        let answer = self.ask_for_links(wanted).await.map_err(|miss| (wanted[0], miss))?;
        let slots = Semaphore::new(FETCHES_AT_ONCE);
        let mut downloads = Vec::new();
        for pointer in wanted {
            let object = answer.objects.iter().find(|object| object.oid == pointer.oid);
            let request = self.request_for(object).map_err(|miss| (*pointer, miss))?;
            downloads.push(self.download(pointer, request, &slots));
        }
        let mut ends = wanted.iter().zip(join_all(downloads).await);
        ends.try_for_each(|(pointer, end)| end.map_err(|miss| (*pointer, miss)))
    }

    async fn ask_for_links(&self, wanted: &[&Pointer]) -> Result<BatchAnswer, Miss> {
        let url = Url::parse(&format!("{}/objects/batch", self.endpoint.as_str().trim_end_matches('/')));
        let request = Request {
            method: Method::POST,
            url: url.map_err(|error| Miss::lasting(error.to_string()))?,
            headers: HeaderMap::from_iter([(ACCEPT, MEDIA_TYPE), (CONTENT_TYPE, MEDIA_TYPE)]),
            body: json!({"operation": "download", "transfers": ["basic"], "objects": wanted}).to_string(),
            signs_in: true,
        };
        let mut body = Vec::new();
        copy_body(self.send(request).await?, &mut body, MAX_BATCH_ANSWER_BYTES).await?;
        serde_json::from_slice(&body).map_err(|_| Miss::lasting(format!("{} is not an LFS server", self.endpoint)))
    }

    /// Makes the request that a server's answer describes. Our credential goes only to that same server.
    fn request_for(&self, object: Option<&BatchObject>) -> Result<Request, Miss> {
        let endpoint = self.endpoint;
        if let Some(error) = object.and_then(|object| object.error.as_ref()) {
            return Err(Miss::lasting(format!("{endpoint} says {}", error.quoted())));
        }
        let request = object.and_then(|object| {
            let action = object.actions.as_ref()?.download.as_ref()?;
            let url = Url::parse(&action.href).ok()?;
            let headers = HeaderMap::try_from(&action.header.clone().unwrap_or_default()).ok()?;
            let signs_in = object.authenticated != Some(true) && url.origin() == endpoint.origin();
            Some(Request { method: Method::GET, url, headers, body: String::new(), signs_in })
        });
        request.ok_or_else(|| Miss::lasting(format!("{endpoint} gives no link to it")))
    }

    async fn download(&self, pointer: &Pointer, request: Request, slots: &Semaphore) -> Result<(), Miss> {
        let _slot = slots.acquire().await;
        let mut file = NamedTempFile::new_in(self.folder).map_err(Failure::from)?;
        let mut hashing = HashingWriter::new(&mut file);
        copy_body(self.send(request).await?, &mut hashing, pointer.size).await?;
        if !pointer.describes(&hashing.finish()) {
            return Err(Miss::lasting(format!("what {} sent does not match the pointer's hash", self.endpoint)));
        }
        file.persist(file_in(self.folder, pointer)).or_fail(Reason::IoFailed, "cannot keep an LFS object")?;
        Ok(())
    }

    /// Sends a request, and turns any answer but a success into a miss that quotes the server.
    async fn send(&self, request: Request) -> Result<Response, Miss> {
        let response = self.access.send(request).await?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let asked_wait = response.headers().get(RETRY_AFTER).and_then(|wait| wait.to_str().ok()?.parse().ok());
        let wait = Duration::from_secs(asked_wait.unwrap_or_default());
        let may_pass = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        let mut body = Vec::new();
        // The status says enough if the explanation is lost.
        let _ = copy_body(response, &mut body, MAX_BATCH_ANSWER_BYTES).await;
        let words = serde_json::from_slice::<ServerMessage>(&body).map(|said| format!(", {}", said.quoted()));
        let cause = format!("{} answered {status}{}", self.endpoint, words.unwrap_or_default());
        Err(Miss { retry_after: (may_pass && wait <= LONGEST_THROTTLE).then_some(wait), ..Miss::lasting(cause) })
    }
}

/// Copies an answer's body, and stops as soon as it is longer than `limit`.
async fn copy_body(mut response: Response, into: &mut impl Write, limit: u64) -> Result<(), Miss> {
    let mut length = 0;
    loop {
        let chunk = response.chunk().await.map_err(reqwest::Error::without_url);
        let Some(chunk) = chunk.or_fail(Reason::CheckoutFailed, "the transfer broke off")? else { return Ok(()) };
        length += chunk.len() as u64;
        if length > limit {
            return Err(Miss::lasting(format!("the server sent more than the {limit} bytes that were expected")));
        }
        into.write_all(&chunk).or_fail(Reason::IoFailed, "cannot keep an LFS object")?;
    }
}
