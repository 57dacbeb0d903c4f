//! The client against a registry on loopback that signs in as ghcr.io does, and can be made to misbehave.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures::{StreamExt, stream};
use http::StatusCode;
use serde_json::Value;
use tempfile::TempDir;

use super::{BuildStore, StoreLogin, StoredFile};
use crate::evidence::Reason;
use crate::support::{locked, sha256_hex};

const PASSWORD: &str = "store-password-77e1";
const SOURCE: &str = "https://github.com/acme/shop";

/// What the registry holds, what it was asked, and how it misbehaves.
#[derive(Default)]
struct Registry {
    blobs: BTreeMap<String, Vec<u8>>,
    upload: Vec<u8>,
    manifest: Vec<u8>,
    /// Each request's method and path, and whether it had an `Authorization` header.
    requests: Vec<(String, bool)>,
    needs_no_login: bool,
    token_service: Option<String>,
    /// The origin of another server, to which uploads and downloads are sent on.
    storage: Option<String>,
    max_body_bytes: Option<usize>,
    /// How many of the next requests for blobs are answered with 503.
    outages: usize,
    /// Requests whose method and path start like this are never answered.
    stalls_on: Option<&'static str>,
    stalls_in_downloads: bool,
}

impl Registry {
    fn answer(&mut self, request: &http::request::Parts, body: &[u8]) -> Response {
        let header = |name| request.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let (method, path) = (request.method.as_str(), request.uri.path());
        let login = header("authorization");
        if path == "/token" {
            if login == format!("Basic {}", STANDARD.encode(format!("deployer:{PASSWORD}"))) {
                return r#"{"token": "opaque"}"#.into_response();
            }
            return (StatusCode::FORBIDDEN, format!("denied: {login} {PASSWORD}")).into_response();
        }
        if login != "Bearer opaque" && !self.needs_no_login {
            let realm = self.token_service.clone().unwrap_or_else(|| format!("http://{}/token", header("host")));
            return (StatusCode::UNAUTHORIZED, [("www-authenticate", format!("Bearer realm=\"{realm}\""))])
                .into_response();
        }
        if self.outages > 0 {
            self.outages -= 1;
            return StatusCode::SERVICE_UNAVAILABLE.into_response();
        }
        if self.max_body_bytes.is_some_and(|most| body.len() > most) {
            return StatusCode::RANGE_NOT_SATISFIABLE.into_response();
        }
        let location = [("location", format!("{}/upload", self.storage.as_deref().unwrap_or_default()))];
        match method {
            "POST" | "PATCH" => {
                self.upload.extend(body);
                (StatusCode::ACCEPTED, location).into_response()
            }
            "PUT" if path == "/upload" => {
                let blob = [&std::mem::take(&mut self.upload), body].concat();
                self.blobs.insert(sha256_hex(&blob), blob);
                (StatusCode::CREATED, location).into_response()
            }
            "PUT" => {
                self.manifest = body.to_vec();
                (StatusCode::CREATED, location).into_response()
            }
            _ => self.serve_blob(path),
        }
    }

    fn serve_blob(&self, path: &str) -> Response {
        if let Some(storage) = &self.storage {
            return (StatusCode::TEMPORARY_REDIRECT, [("location", format!("{storage}{path}"))]).into_response();
        }
        match path.split_once("sha256:").and_then(|(_, hash)| self.blobs.get(hash)).cloned() {
            Some(blob) if self.stalls_in_downloads => {
                Body::from_stream(stream::iter([std::io::Result::Ok(blob)]).chain(stream::pending())).into_response()
            }
            Some(blob) => blob.into_response(),
            None => StatusCode::NOT_FOUND.into_response(),
        }
    }
}

/// A registry that is being served, with a folder for the test's files.
struct Served {
    registry: Arc<Mutex<Registry>>,
    host: String,
    folder: TempDir,
}

impl Served {
    async fn start(registry: Registry) -> Self {
        let registry = Arc::new(Mutex::new(registry));
        let handle = async |State(shared): State<Arc<Mutex<Registry>>>, request: Request| {
            let (request, body) = request.into_parts();
            let name = format!("{} {}", request.method, request.uri.path());
            locked(&shared).requests.push((name.clone(), request.headers.contains_key("authorization")));
            if locked(&shared).stalls_on.is_some_and(|start| name.starts_with(start)) {
                std::future::pending::<()>().await;
            }
            let body = to_bytes(body, usize::MAX).await.unwrap();
            locked(&shared).answer(&request, &body)
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let host = listener.local_addr().unwrap().to_string();
        let router = axum::Router::new().fallback(handle).with_state(registry.clone());
        tokio::spawn(axum::serve(listener, router).into_future());
        Self { registry, host, folder: TempDir::new().unwrap() }
    }

    fn store(&self, password: &str) -> BuildStore {
        let login = StoreLogin { username: "deployer".into(), password: password.into() };
        BuildStore::new(&format!("{}/acme/releases", self.host), Some(login)).unwrap()
    }

    fn file(&self, name: &str, content: &[u8]) -> StoredFile {
        let path = self.folder.path().join(name);
        std::fs::write(&path, content).unwrap();
        StoredFile { name: name.into(), path, sha256: sha256_hex(content), bytes: content.len() as u64 }
    }

    fn count(&self, start: &str) -> usize {
        locked(&self.registry).requests.iter().filter(|(name, _)| name.starts_with(start)).count()
    }
}

#[tokio::test]
async fn files_are_sent_once_and_come_back_by_hash() {
    let served = Served::start(Registry { outages: 2, ..Registry::default() }).await;
    let store = Arc::new(served.store(PASSWORD));
    let files = || [served.file("plan.json", b"plan"), served.file("a.tar", b"same"), served.file("b.tar", b"same")];
    assert!(!store.holds(&sha256_hex("same")).await.unwrap());

    let (pusher, pushed) = (store.clone(), files());
    let digest = tokio::spawn(async move { pusher.push("sandbox-1", SOURCE, &pushed).await }).await.unwrap().unwrap();
    assert_eq!(store.push("production-1", SOURCE, &files()).await.unwrap(), digest);
    assert_eq!(served.count("PUT /upload"), 3, "two distinct files and the configuration");

    let manifest = locked(&served.registry).manifest.clone();
    assert_eq!(digest, format!("sha256:{}", sha256_hex(&manifest)));
    let manifest: Value = serde_json::from_slice(&manifest).unwrap();
    assert_eq!(manifest["annotations"]["org.opencontainers.image.source"], SOURCE);
    assert_eq!(manifest["layers"][2]["annotations"]["org.opencontainers.image.title"], "b.tar");
    let copy = served.folder.path().join("copy");
    assert!(store.holds(&sha256_hex("same")).await.unwrap());
    store.download(&sha256_hex("same"), 4, &copy).await.unwrap();
    assert_eq!(std::fs::read(copy).unwrap(), b"same");
}

#[tokio::test]
async fn a_large_file_goes_in_one_request_or_else_in_chunks_that_ghcr_accepts() {
    for (max_body_bytes, needs_chunks) in [(None, false), (Some(4 << 20), true)] {
        let served = Served::start(Registry { max_body_bytes, ..Registry::default() }).await;
        let files = [served.file("a.tar", &vec![7; 5 << 20])];
        served.store(PASSWORD).push("sandbox-1", SOURCE, &files).await.unwrap();
        assert!(locked(&served.registry).blobs.contains_key(&files[0].sha256));
        assert_eq!(served.count("PATCH") > 0, needs_chunks);
    }
}

#[tokio::test]
async fn a_blob_that_is_changed_too_long_or_gone_leaves_no_file() {
    let (hash, copy) = (sha256_hex("good"), "copy");
    for (content, cause) in [(Some("evil"), "does not hash"), (Some("longer"), "longer than"), (None, "does not hold")]
    {
        let blobs = content.map(|content| (hash.clone(), content.into())).into_iter().collect();
        let served = Served::start(Registry { blobs, ..Registry::default() }).await;
        let failure = served.store(PASSWORD).download(&hash, 4, &served.folder.path().join(copy)).await.unwrap_err();
        assert_eq!(failure.reason, Reason::EarlierBuildUnavailable);
        assert!(failure.message.contains(cause), "{failure}");
        assert!(!served.folder.path().join(copy).exists());
    }
}

#[tokio::test]
async fn a_local_file_that_cannot_be_used_is_not_blamed_on_the_registry() {
    let served = Served::start(Registry::default()).await;
    let (store, files) = (served.store(PASSWORD), [served.file("a.tar", b"built")]);
    store.push("sandbox-1", SOURCE, &files).await.unwrap();
    let unwritable = store.download(&files[0].sha256, 5, &served.folder.path().join("none/copy")).await;
    assert_eq!(unwritable.unwrap_err().reason, Reason::IoFailed);

    let grown = StoredFile { bytes: 1, ..served.file("b.tar", b"other") };
    let gone = StoredFile { path: served.folder.path().join("none"), ..served.file("b.tar", b"other") };
    let folder_bytes = served.folder.path().metadata().unwrap().len();
    let folder =
        StoredFile { path: served.folder.path().into(), bytes: folder_bytes, ..served.file("b.tar", b"other") };
    for file in [grown, gone, folder] {
        let failure = store.push("sandbox-2", SOURCE, &[file]).await.unwrap_err();
        assert_eq!(failure.reason, Reason::IoFailed, "{failure}");
    }
}

#[tokio::test]
async fn a_registry_that_goes_silent_is_given_up_on() {
    for stalls_on in ["GET /v2/", "GET /token", "HEAD", "POST", "PUT /upload", "PUT /v2/"] {
        let served = Served::start(Registry { stalls_on: Some(stalls_on), ..Registry::default() }).await;
        let store = BuildStore { max_silence: Duration::from_millis(200), ..served.store(PASSWORD) };
        let failure = store.push("sandbox-1", SOURCE, &[served.file("a.tar", b"built")]).await.unwrap_err();
        assert!(failure.message.contains("was silent"), "{stalls_on}: {failure}");
    }
    let blobs = BTreeMap::from([(sha256_hex("whole"), b"who".to_vec())]);
    let served = Served::start(Registry { blobs, stalls_in_downloads: true, ..Registry::default() }).await;
    let store = BuildStore { max_silence: Duration::from_millis(200), ..served.store(PASSWORD) };
    let failure = store.download(&sha256_hex("whole"), 5, &served.folder.path().join("copy")).await.unwrap_err();
    assert!(failure.message.contains("was silent"), "{failure}");
}

#[tokio::test]
async fn a_refusal_names_the_fix_and_repeats_nothing_that_the_registry_said() {
    let served = Served::start(Registry::default()).await;
    let failure = served.store("mistyped").holds(&sha256_hex("a")).await.unwrap_err();
    assert!(failure.message.contains("under `registries`"), "{failure}");
    assert!(!failure.message.contains(PASSWORD) && !failure.message.contains("Basic"), "{failure}");
}

#[tokio::test]
async fn storage_on_another_server_gets_no_credential() {
    let storage = Served::start(Registry { needs_no_login: true, ..Registry::default() }).await;
    let served =
        Served::start(Registry { storage: Some(format!("http://{}", storage.host)), ..Registry::default() }).await;
    let (store, files) = (served.store(PASSWORD), [served.file("a.tar", b"built")]);
    store.push("sandbox-1", SOURCE, &files).await.unwrap();
    store.download(&files[0].sha256, 5, &served.folder.path().join("copy")).await.unwrap();
    assert_eq!((storage.count("PUT"), storage.count("GET")), (2, 1));
    assert!(locked(&storage.registry).requests.iter().all(|(_, has_credential)| !has_credential));
}

#[tokio::test]
async fn the_password_is_not_sent_to_a_token_service_in_plain_http() {
    let served = Served::start(Registry::default()).await;
    // This spelling leads to the same server, so nothing leaves the test, but it does not count as loopback.
    let port = served.host.rsplit(':').next().unwrap();
    locked(&served.registry).token_service = Some(format!("http://[::ffff:127.0.0.1]:{port}/token"));
    let failure = served.store(PASSWORD).holds(&sha256_hex("a")).await.unwrap_err();
    assert!(failure.message.contains("not on HTTPS"), "{failure}");
    assert_eq!(served.count("GET /token"), 0);
}

#[test]
fn only_a_host_and_a_path_name_a_store_and_only_loopback_is_plain_http() {
    let origin = |repository| BuildStore::new(repository, None).map(|store| store.address().origin);
    assert_eq!(origin("ghcr.io/acme/my-shop/releases").unwrap(), "https://ghcr.io");
    assert_eq!(origin("localhost.example.com:5000/a").unwrap(), "https://localhost.example.com:5000");
    assert_eq!(origin("[::1]:5000/a").unwrap(), "http://[::1]:5000");
    assert_eq!(origin("localhost/a").unwrap(), "http://localhost");
    for invalid in
        ["", "ghcr.io", "acme/shop", "https://ghcr.io/a", "ghcr.io/Acme", "a.io/b:1", "u:p@a.io/b", "a.io/.."]
    {
        assert!(origin(invalid).is_err(), "{invalid}");
    }
}
