//! Sends the Dockerfile and the context to BuildKit.
//!
//! We list a folder's entries, and an empty entry ends the list. BuildKit asks for the files that it lacks by their
//! places in the list, and an empty piece ends each file. Then both sides say that they have finished.

use std::sync::Arc;

use bollard_buildkit_proto::fsutil::types::packet::PacketType;
use bollard_buildkit_proto::fsutil::types::{Packet, Stat};
use futures::channel::mpsc;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryFutureExt, TryStreamExt};
use tonic::{Request, Response, Status, Streaming};

use crate::step::docker::context::{BuildContext, Entry, EntryKind, IGNORE_FILE};
use crate::step::docker::file_stream;

pub(super) const METHOD: &str = "/moby.filesync.v1.FileSync/DiffCopy";
/// The bits with which Go's `FileMode` marks a folder and a symbolic link.
const FOLDER_MODE: u32 = 1 << 31;
const LINK_MODE: u32 = 1 << 27;
const NANOSECONDS: i64 = 1_000_000_000;

type Packets = BoxStream<'static, Result<Packet, Status>>;

/// Answers a request for one of the two folders that a Dockerfile build reads.
pub(super) fn send(
    context: Arc<BuildContext>,
    request: Request<Streaming<Packet>>,
) -> Result<Response<Packets>, Status> {
    let headers = request.metadata();
    // BuildKit first fetches `.dockerignore` alone. Any other selection gets all files, and uses what it needs.
    let wants_only_ignore_file =
        headers.get_all("followpaths").iter().map(|path| path.as_bytes()).eq([IGNORE_FILE.as_bytes()]);
    let entries: Vec<Entry> = match headers.get("dir-name").and_then(|name| name.to_str().ok()) {
        Some("dockerfile") => context.recipe.clone(),
        Some("context") if wants_only_ignore_file => {
            context.files.iter().filter(|entry| entry.name == IGNORE_FILE).cloned().collect()
        }
        Some("context") => context.files.clone(),
        _ => return Err(Status::not_found("a build has only its Dockerfile and its context")),
    };
    let stats = Vec::from_iter(entries.iter().map(|entry| Some(stat(entry, context.time))).chain([None]));
    let list = stream::iter(stats).map(|stat| Ok(Packet { stat, ..packet(PacketType::PacketStat) }));

    // BuildKit starts asking while the list is still on its way, so its requests are read at once and queued.
    let (queue, requests) = mpsc::unbounded();
    tokio::spawn(request.into_inner().map(Ok).forward(queue));
    let is_request = |asked: &Packet| std::future::ready(Ok(asked.r#type() == PacketType::PacketReq));
    let contents = requests.try_take_while(is_request).map_ok(move |asked| content(&entries, asked.id)).try_flatten();
    let end = stream::iter([Ok(packet(PacketType::PacketFin))]);
    Ok(Response::new(list.chain(contents.boxed()).chain(end).boxed()))
}

/// Describes an entry as git would: owned by root, and with one of two modes.
fn stat(entry: &Entry, time: u64) -> Stat {
    let mod_time = time.cast_signed().saturating_mul(NANOSECONDS);
    let stat = Stat { path: entry.name.clone(), mod_time, ..Default::default() };
    match &entry.kind {
        EntryKind::Folder => Stat { mode: FOLDER_MODE | 0o755, ..stat },
        EntryKind::Link { target } => Stat { mode: LINK_MODE | 0o777, linkname: target.clone(), ..stat },
        EntryKind::File { bytes, is_executable, .. } => {
            Stat { mode: if *is_executable { 0o755 } else { 0o644 }, size: bytes.cast_signed(), ..stat }
        }
    }
}

/// Returns the pieces of the file that has the place `id` in the list.
fn content(entries: &[Entry], id: u32) -> Packets {
    let Some(Entry { kind: EntryKind::File { source, .. }, .. }) = entries.get(id as usize) else {
        return stream::iter([Err(Status::not_found("no such file was listed"))]).boxed();
    };
    let source = source.clone();
    let pieces = async move { file_stream(&source).await }.try_flatten_stream().map_ok(Vec::from);
    let pieces = pieces.chain(stream::iter([Ok(Vec::new())]));
    pieces.map_ok(move |data| Packet { id, data, ..packet(PacketType::PacketData) }).map_err(Status::from).boxed()
}

fn packet(kind: PacketType) -> Packet {
    Packet { r#type: kind.into(), ..Default::default() }
}
