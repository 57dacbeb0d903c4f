//! Lets BuildKit read a layer cache, through the two calls of containerd's content service that reading needs.

use std::sync::Arc;

use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use prost::Message;
use tokio::io::AsyncReadExt;
use tokio_util::io::ReaderStream;
use tonic::{Request, Response, Status};

use crate::step::docker::layer_cache::{Blob, LayerCache};
use crate::step::docker::tar_index::Span;

pub(super) const INFO: &str = "/containerd.services.content.v1.Content/Info";
pub(super) const READ: &str = "/containerd.services.content.v1.Content/Read";
const PIECE_BYTES: u64 = 1 << 20;

#[derive(Message)]
pub(super) struct InfoRequest {
    #[prost(string, tag = "1")]
    digest: String,
}

#[derive(Message)]
pub(super) struct InfoResponse {
    #[prost(message, optional, tag = "1")]
    info: Option<Info>,
}

#[derive(Message)]
struct Info {
    #[prost(string, tag = "1")]
    digest: String,
    #[prost(uint64, tag = "2")]
    size: u64,
}

#[derive(Message)]
pub(super) struct ReadRequest {
    #[prost(string, tag = "1")]
    digest: String,
    #[prost(uint64, tag = "2")]
    offset: u64,
    /// Zero asks for all the rest.
    #[prost(uint64, tag = "3")]
    size: u64,
}

#[derive(Message)]
pub(super) struct ReadResponse {
    #[prost(uint64, tag = "1")]
    offset: u64,
    #[prost(bytes = "bytes", tag = "2")]
    data: bytes::Bytes,
}

pub(super) fn info(cache: &LayerCache, asked: InfoRequest) -> Result<InfoResponse, Status> {
    let size = length(find(cache, &asked.digest)?);
    Ok(InfoResponse { info: Some(Info { digest: asked.digest, size }) })
}

pub(super) async fn read(
    cache: Arc<LayerCache>,
    request: Request<ReadRequest>,
) -> Result<Response<BoxStream<'static, Result<ReadResponse, Status>>>, Status> {
    let ReadRequest { digest, mut offset, size } = request.into_inner();
    let blob = find(&cache, &digest)?;
    let rest = length(blob).checked_sub(offset).ok_or_else(|| Status::out_of_range("that is past the blob's end"))?;
    let bytes = if size == 0 { rest } else { size.min(rest) };
    let pieces = match blob {
        Blob::InMemory(content) => {
            stream::iter([Ok(content.slice(offset as usize..(offset + bytes) as usize))]).boxed()
        }
        Blob::InTar(span) => {
            let file = cache.tar.open_at(Span { start: span.start + offset, bytes })?.into_inner();
            let capacity = bytes.clamp(1, PIECE_BYTES) as usize;
            ReaderStream::with_capacity(tokio::fs::File::from_std(file).take(bytes), capacity).boxed()
        }
    };
    let answers = pieces.map_ok(move |data| {
        let answer = ReadResponse { offset, data };
        offset += answer.data.len() as u64;
        answer
    });
    Ok(Response::new(answers.map_err(Status::from).boxed()))
}

fn find<'a>(cache: &'a LayerCache, digest: &str) -> Result<&'a Blob, Status> {
    cache.blobs.get(digest).ok_or_else(|| Status::not_found(format!("{digest} is not in the layer cache")))
}

fn length(blob: &Blob) -> u64 {
    match blob {
        Blob::InTar(span) => span.bytes,
        Blob::InMemory(content) => content.len() as u64,
    }
}
