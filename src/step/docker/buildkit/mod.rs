//! A client for the BuildKit inside the engine.
//!
//! A build has two gRPC connections. On one we order the build and follow its progress. On the other, the session, the
//! roles are reversed, and BuildKit asks us for files, secrets, registry logins and cached layers. The engine's plain
//! `/build` endpoint will not do, because with the containerd image store it takes a layer cache only from a registry.

mod content;
mod file_sync;
mod progress;
mod rehearsal;
mod session;
mod source_policy;

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bollard_buildkit_proto::moby::buildkit::v1::{
    CacheOptions, CacheOptionsEntry, SolveRequest, SolveResponse, StatusRequest, StatusResponse,
};
use futures::future::BoxFuture;
use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt, TryFutureExt};
use http::uri::PathAndQuery;
use http::{StatusCode, Uri};
use hyper::body::Incoming;
use hyper::client::conn::http2::{SendRequest, handshake};
use hyper_util::rt::{TokioExecutor, TokioIo};
use prost::Message;
use serde_json::json;
use tokio_util::task::AbortOnDropHandle;
use tonic::body::Body;
use tonic::client::Grpc;
use tonic::{Request, Status};
use tonic_prost::ProstCodec;

pub(super) use progress::Progress;
pub(super) use session::Supplies;

use super::unavailable;
use crate::evidence::{Reason, Result};
use crate::step::exit::EarlyEnd;
use crate::step::output::Transcript;

const SOLVE: &str = "/moby.buildkit.v1.Control/Solve";
const STATUS: &str = "/moby.buildkit.v1.Control/Status";
const DOCKERFILE_FRONTEND: &str = "dockerfile.v0";
const MAX_MESSAGE_BYTES: usize = 16 << 20;
/// How long the last lines of a build may take to arrive after its result.
const LAST_LINES_WAIT: Duration = Duration::from_secs(10);

/// The two connections for one image. Dropping it stops whatever BuildKit is doing for that image.
///
/// A second image in the same session would reuse layers by that session's id and not by the files' contents, and so
/// would be of no use as a cache.
pub(super) struct BuildKit {
    control: Control,
    session_id: String,
    supplies: Arc<Supplies>,
    _connections: [AbortOnDropHandle<()>; 2],
}

/// One image to build from the session's Dockerfile.
pub(super) struct Order {
    /// The name that the image gets in the engine.
    pub(super) tag: String,
    /// The options of BuildKit's Dockerfile frontend, such as `target` and `build-arg:NAME`.
    pub(super) options: HashMap<String, String>,
    /// Whether the image records how its layers were made, so that it can serve as a cache.
    pub(super) is_cacheable: bool,
    /// Regular expressions for the full names of the only images that the build may read, if it may not read all.
    pub(super) readable_images: Option<Vec<String>>,
}

/// How BuildKit ended an order that did not fail.
pub(super) enum Solved {
    Built,
    /// The Dockerfile names this image, which is not among those that it may read.
    Refused(String),
}

impl BuildKit {
    /// Connects to the engine at `host`, which is written as in `DOCKER_HOST`.
    pub(super) async fn connect(host: &str, session_id: String, supplies: Arc<Supplies>) -> Result<Self> {
        let control = upgrade(host, "grpc", &[]).await?;
        let (sender, control) = handshake(TokioExecutor::new(), control).await.map_err(|error| unavailable(&error))?;
        let headers = [
            ("X-Docker-Expose-Session-Uuid", session_id.as_str()),
            ("X-Docker-Expose-Session-Sharedkey", &supplies.name),
            ("X-Docker-Expose-Session-Grpc-Method", file_sync::METHOD),
        ];
        let session = session::serve(upgrade(host, "session", &headers).await?, supplies.clone());
        let connections = [tokio::spawn(control.map(drop)), tokio::spawn(session)].map(AbortOnDropHandle::new);
        Ok(Self { control: Control(sender), session_id, supplies, _connections: connections })
    }

    /// Builds an image, and writes its progress to the transcript.
    pub(super) async fn build(
        &self,
        order: Order,
        progress: &mut Progress,
        transcript: &mut Transcript,
    ) -> Result<Solved, EarlyEnd> {
        let mut updates = self.updates(&order.tag);
        let mut solving = self.solve(order);
        let solved = loop {
            let next = async {
                tokio::select! { Some(update) = updates.next() => Err(update), solved = &mut solving => Ok(solved) }
            };
            match transcript.while_waiting(next).await {
                Ok(solved) => break solved,
                Err(update) => progress.show(update, transcript),
            }
        };
        while let Ok(Some(update)) = tokio::time::timeout(LAST_LINES_WAIT, updates.next()).await {
            progress.show(update, transcript);
        }
        progress.end_lines(transcript);
        for id in self.supplies.take_refused_secrets() {
            transcript.note(&format!("The Dockerfile asked for the secret `{id}`, which is not in `setup_secrets`"));
        }
        if let Some(image) = solved.as_ref().err().and_then(|status| source_policy::refused_image(status.message())) {
            return Ok(Solved::Refused(image.into()));
        }
        solved.map(|()| Solved::Built).map_err(|status| report_failure(&status, transcript))
    }

    /// Builds an image without showing its progress. Returns the images that it looked up.
    pub(super) async fn build_quietly(&self, order: Order) -> Result<Vec<String>, Status> {
        let name = order.tag.clone();
        let (solved, images) = self.noting_images(&name, self.solve(order)).await;
        solved.map(|()| images)
    }

    /// Waits for `work`, and lists the images that the build `name` looks up meanwhile.
    async fn noting_images<T>(&self, name: &str, work: impl Future<Output = T>) -> (T, Vec<String>) {
        let mut updates = self.updates(name);
        let mut work = std::pin::pin!(work);
        let mut images = Vec::new();
        let done = loop {
            tokio::select! {
                Some(update) = updates.next() => images.extend(progress::images_looked_up(&update)),
                done = &mut work => break done,
            }
        };
        while let Ok(Some(update)) = tokio::time::timeout(LAST_LINES_WAIT, updates.next()).await {
            images.extend(progress::images_looked_up(&update));
        }
        (done, images)
    }

    fn solve(&self, mut order: Order) -> BoxFuture<'static, Result<(), Status>> {
        if let Some(cache) = &self.supplies.cache {
            // For a `local` cache BuildKit asks the session, so its `src` is only a name.
            let imports = json!([{"Type": "local", "Attrs": {"src": "layers", "digest": cache.index_digest}}]);
            order.options.insert("cache-imports".into(), imports.to_string());
        }
        let exports = order.is_cacheable.then(|| CacheOptionsEntry { r#type: "inline".into(), attrs: HashMap::new() });
        let request = SolveRequest {
            r#ref: order.tag.clone(),
            session: self.session_id.clone(),
            frontend: DOCKERFILE_FRONTEND.into(),
            frontend_attrs: order.options,
            // The engine would otherwise keep all of the output in its history of builds, unmasked.
            internal: true,
            // Engines before Docker 26 know only these two fields for the exporter.
            exporter_deprecated: "moby".into(),
            exporter_attrs_deprecated: [("name".into(), order.tag)].into(),
            source_policy: order.readable_images.as_deref().map(source_policy::allowing_only),
            cache: Some(CacheOptions { exports: Vec::from_iter(exports), ..Default::default() }),
            ..Default::default()
        };
        self.call::<_, SolveResponse>(SOLVE, Request::new(request)).map_ok(drop).boxed()
    }

    /// Makes a call that has one message each way.
    fn call<Asked, Answer>(
        &self,
        method: &'static str,
        request: Request<Asked>,
    ) -> BoxFuture<'static, Result<Answer, Status>>
    where
        Asked: Message + 'static,
        Answer: Message + Default + 'static,
    {
        let mut client = self.client();
        let calling = async move {
            let answer = client.unary(request, PathAndQuery::from_static(method), ProstCodec::default()).await;
            answer.map(tonic::Response::into_inner)
        };
        calling.boxed()
    }

    /// Returns the progress of the build of `tag`. It just ends on an error, since only the build's result counts.
    fn updates(&self, tag: &str) -> BoxStream<'static, StatusResponse> {
        let request = Request::new(StatusRequest { r#ref: tag.into() });
        let mut client = self.client();
        let asking = async move {
            let codec = ProstCodec::<StatusRequest, StatusResponse>::default();
            let answer = client.server_streaming(request, PathAndQuery::from_static(STATUS), codec).await;
            answer.map(tonic::Response::into_inner)
        };
        let updates = asking.boxed().try_flatten_stream();
        updates.scan((), |(), update| std::future::ready(update.ok())).fuse().boxed()
    }

    fn client(&self) -> Grpc<Control> {
        let client = Grpc::with_origin(self.control.clone(), Uri::from_static("http://docker"));
        client.max_decoding_message_size(MAX_MESSAGE_BYTES)
    }
}

/// Writes to the log why a build failed, and returns how its step ends.
pub(super) fn report_failure(status: &Status, transcript: &mut Transcript) -> EarlyEnd {
    // A status that BuildKit itself sent has no cause on our side.
    if let Some(lost) = status.source() {
        return unavailable(&lost).into();
    }
    transcript.note(&format!("error: {}", status.message()));
    EarlyEnd::Failed("Docker could not build its Dockerfile; the log ends with the reason".into())
}

/// The connection on which builds are ordered, in the form that the gRPC client needs.
#[derive(Clone)]
struct Control(SendRequest<Body>);

impl tower::Service<http::Request<Body>> for Control {
    type Response = http::Response<Incoming>;
    type Error = hyper::Error;
    type Future = BoxFuture<'static, hyper::Result<Self::Response>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<hyper::Result<()>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        self.0.send_request(request).boxed()
    }
}

/// Asks the engine to hand over a connection to `endpoint`, on which HTTP/2 is then spoken.
async fn upgrade(host: &str, endpoint: &str, headers: &[(&str, &str)]) -> Result<TokioIo<reqwest::Upgraded>> {
    let builder = reqwest::Client::builder().http1_only().no_proxy().tls_certs_only([]);
    let (builder, origin) = match host.strip_prefix("unix://") {
        Some(socket) => (builder.unix_socket(Path::new(socket)), "http://docker".into()),
        None => (builder, host.trim_end_matches('/').replacen("tcp://", "http://", 1)),
    };
    let lost = |error: reqwest::Error| unavailable(&error);
    let mut request = builder.build().map_err(lost)?.post(format!("{origin}/{endpoint}"));
    for (name, value) in [("Connection", "Upgrade"), ("Upgrade", "h2c")].iter().chain(headers) {
        request = request.header(*name, *value);
    }
    let answer = request.send().await.map_err(lost)?;
    if answer.status() != StatusCode::SWITCHING_PROTOCOLS {
        return Err(Reason::DockerUnavailable.because(format!(
            "A `dockerfile` build needs BuildKit through the engine's /{endpoint}, which answered {}. Use a Docker \
             Engine that offers it, such as 28 or 29.",
            answer.status().as_u16()
        )));
    }
    Ok(TokioIo::new(answer.upgrade().await.map_err(lost)?))
}
