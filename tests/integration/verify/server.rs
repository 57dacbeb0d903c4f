//! A web server whose answers each test writes, as the target of a release.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::extract::Request;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use evals::story::{Commit, Report, World};
use serde_json::Value;

use crate::deploy::{approved, receipt, world};

/// `hello`, as gzip writes it.
pub(crate) const GZIPPED: &[u8] = b"\x1f\x8b\x08\0\0\0\0\0\0\x03\xcb\x48\xcd\xc9\xc9\x07\0\x86\xa6\x10\x36\x05\0\0\0";

/// One request that the server got.
#[derive(Clone)]
pub(crate) struct Asked {
    /// The path and the query.
    pub(crate) path: String,
    /// How often that path was asked for before.
    pub(super) before: usize,
    pub(crate) headers: HeaderMap,
    pub(super) at: Instant,
    /// The commit that [`Server::release`] is releasing.
    pub(super) commit: String,
}

/// A running server, which stops when it is dropped.
pub(crate) struct Server {
    pub(crate) url: String,
    seen: Arc<Mutex<Vec<Asked>>>,
    commit: Arc<Mutex<String>>,
    _runtime: tokio::runtime::Runtime,
}

impl Server {
    /// Starts a server whose `answer` gets the request's path and query, and how often that was asked for before.
    pub(super) fn start(answer: impl Fn(&str, usize) -> Response + Clone + Send + Sync + 'static) -> Self {
        Self::answering(move |asked| answer(&asked.path, asked.before))
    }

    /// Starts a server whose `answer` gets all that is known about the request.
    pub(crate) fn answering(answer: impl Fn(&Asked) -> Response + Clone + Send + Sync + 'static) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let seen = Arc::new(Mutex::new(Vec::<Asked>::new()));
        let commit = Arc::new(Mutex::new(String::new()));
        let log = seen.clone();
        let released = commit.clone();
        let router = axum::Router::new().fallback(move |request: Request| async move {
            let path = request.uri().to_string();
            let mut log = log.lock().unwrap();
            let asked = Asked {
                before: log.iter().filter(|earlier| earlier.path == path).count(),
                path,
                headers: request.headers().clone(),
                at: Instant::now(),
                commit: released.lock().unwrap().clone(),
            };
            log.push(asked.clone());
            answer(&asked)
        });
        runtime.spawn(axum::serve(listener, router).into_future());
        Self { url, seen, commit, _runtime: runtime }
    }

    /// Returns the requests for one path, oldest first.
    pub(super) fn requests(&self, path: &str) -> Vec<Asked> {
        self.seen.lock().unwrap().iter().filter(|asked| asked.path == path).cloned().collect()
    }

    pub(super) fn count(&self, path: &str) -> usize {
        self.requests(path).len()
    }

    /// Returns a project whose environment is at this server, and has these probes.
    pub(super) fn world(&self, verify: &str) -> World {
        world(&format!("url: {}\ndeploy: [{{argv: [./note, deployed]}}]\nverify: {verify}", self.url), &[])
    }

    /// Sets the commit that `answer` is given from now on.
    pub(super) fn report_commit(&self, commit: &str) {
        *self.commit.lock().unwrap() = commit.into();
    }

    /// Releases a page that says `hello`, and returns the job's report and the receipt.
    pub(super) fn release(&self, verify: &str) -> (Report, Value) {
        self.release_change(verify, [("app/index.html", "hello")])
    }

    /// Releases a change, and returns the job's report and the receipt.
    pub(super) fn release_change(&self, verify: &str, change: impl Into<Commit>) -> (Report, Value) {
        let world = self.world(verify);
        let run = approved(&world, change);
        self.report_commit(&run.head());
        let ended = (run.release(), receipt(&world, &run));
        world.assert_no_leaks();
        ended
    }
}

/// Returns an answer whose body, `ok`, comes after a pause.
pub(super) fn after(pause: Duration) -> Response {
    let late = async move {
        tokio::time::sleep(pause).await;
        Ok::<_, std::io::Error>("ok")
    };
    Body::from_stream(futures::stream::once(late)).into_response()
}
