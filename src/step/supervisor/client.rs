//! Our end of the wire to a supervisor.

use std::io;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::time::Duration;

use bytes::{Buf, BytesMut};
use futures::StreamExt;
use tokio::fs::File;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio_util::codec::{FramedRead, LengthDelimitedCodec};

use crate::step::archive::{Overlay, Selection};
use crate::step::execution::Stop;
use crate::step::output::{Stream, Transcript};
use crate::step::supervisor::protocol::{self, Command, Exit, Order, Reply};

/// The most that one build's outputs, or one cached folder, may hold.
const MAX_ARCHIVE_GIB: u64 = 10;
/// Covers the supervisor's grace for a cancelled command.
const CLOSE_WAIT: Duration = Duration::from_millis(1500);

/// The outer error means that the supervisor is gone; the inner one is why it could not do as it was told.
pub(in crate::step) type Answer<T> = Result<Result<T, String>, Stop>;

pub(in crate::step) struct Link {
    orders: Pin<Box<dyn AsyncWrite + Send>>,
    frames: FramedRead<Pin<Box<dyn AsyncRead + Send>>, LengthDelimitedCodec>,
    /// An order has no reply yet.
    busy: bool,
}

impl Link {
    pub(in crate::step) fn new(
        orders: Pin<Box<dyn AsyncWrite + Send>>,
        frames: Pin<Box<dyn AsyncRead + Send>>,
    ) -> Self {
        Self { orders, frames: FramedRead::new(frames, LengthDelimitedCodec::new()), busy: false }
    }

    pub(in crate::step) fn is_idle(&self) -> bool {
        !self.busy
    }

    /// For an order that has no output.
    pub(in crate::step) async fn ask(&mut self, order: &Order) -> Answer<()> {
        self.order(order).await?;
        self.acknowledgement().await
    }

    /// Sends a tar of ours down the wire.
    pub(in crate::step) async fn unpack(
        &mut self,
        mut tar: impl AsyncRead + Unpin,
        into: PathBuf,
        overlay: Overlay,
    ) -> Answer<()> {
        self.order(&Order::Unpack { archive: None, into, overlay }).await?;
        let mut buffer = vec![0; 4 * protocol::CHUNK_BYTES];
        loop {
            let read = tar.read(&mut buffer).await?;
            self.send(protocol::DATA, &buffer[..read]).await?;
            if read == 0 {
                return self.acknowledgement().await;
            }
        }
    }

    pub(in crate::step) async fn pack(&mut self, root: PathBuf, selection: Selection, tar: &Path) -> Answer<()> {
        let mut file = File::create(tar).await?;
        self.order(&Order::Pack { root, selection }).await?;
        let mut bytes = 0;
        loop {
            let (kind, payload) = self.next().await?;
            if kind == protocol::MESSAGE {
                file.flush().await?;
                return Ok(self.reply(&payload)?.map(drop));
            }
            bytes += payload.len() as u64;
            if bytes > MAX_ARCHIVE_GIB << 30 {
                return Err(Stop::Failed(format!("it left more than {MAX_ARCHIVE_GIB} GiB to keep; keep less")));
            }
            file.write_all(&payload).await?;
        }
    }

    pub(in crate::step) async fn start(&mut self, command: Command) -> Result<(), Stop> {
        self.order(&Order::Run(command)).await
    }

    /// Relays the running command's output until it ends. Safe to cancel.
    pub(in crate::step) async fn follow(&mut self, transcript: &mut Transcript) -> Answer<Exit> {
        loop {
            match transcript.while_waiting(self.next()).await? {
                (protocol::STDOUT, bytes) => transcript.feed(Stream::Out, &bytes),
                (protocol::STDERR, bytes) => transcript.feed(Stream::Err, &bytes),
                (protocol::MESSAGE, message) => return self.reply(&message)?.transpose().ok_or_else(lost),
                _ => {}
            }
        }
    }

    /// Keeps the running command going, and throws its output away.
    pub(in crate::step) async fn ignore(mut self) {
        while self.next().await.is_ok() {}
    }

    /// Hangs up, which ends whatever still runs, and takes its last output.
    pub(in crate::step) async fn close(mut self, transcript: &mut Transcript) {
        let ending = async {
            let _ = self.orders.shutdown().await;
            self.orders = Box::pin(tokio::io::sink());
            while self.busy && self.follow(transcript).await.is_ok() {
                // The supervisor exits only when the command's whole tree is gone.
                self.busy = true;
            }
        };
        let _ = tokio::time::timeout(CLOSE_WAIT, ending).await;
    }

    async fn order(&mut self, order: &Order) -> Result<(), Stop> {
        self.busy = true;
        self.send(protocol::MESSAGE, &serde_json::to_vec(order).map_err(io::Error::from)?).await
    }

    async fn send(&mut self, kind: u8, payload: &[u8]) -> Result<(), Stop> {
        self.orders.write_all(&protocol::frame(kind, payload)).await.map_err(|_| lost())?;
        self.orders.flush().await.map_err(|_| lost())
    }

    async fn next(&mut self) -> Result<(u8, BytesMut), Stop> {
        match self.frames.next().await {
            Some(Ok(mut frame)) if !frame.is_empty() => Ok((frame.get_u8(), frame)),
            Some(Err(error)) => Err(Stop::Failed(format!("its supervisor failed: {error}"))),
            _ => Err(lost()),
        }
    }

    async fn acknowledgement(&mut self) -> Answer<()> {
        let (_, message) = self.next().await?;
        Ok(self.reply(&message)?.map(drop))
    }

    fn reply(&mut self, message: &[u8]) -> Result<Reply, Stop> {
        self.busy = false;
        serde_json::from_slice(message).map_err(|_| lost())
    }
}

fn lost() -> Stop {
    Stop::Failed("it was ended from outside, or for lack of memory, before it gave a result".into())
}
