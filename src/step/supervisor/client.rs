//! The job's end of the connection to a supervisor.

use std::io;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::time::Duration;

use bytes::{Buf, BytesMut};
use futures::StreamExt;
use tokio::fs::File;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio_util::codec::{FramedRead, LengthDelimitedCodec};

use super::protocol::{self, Invocation, Order, OrderReply};
use crate::step::archive::{MAX_ARCHIVE_GIB, Overlay, Selection};
use crate::step::exit::{EarlyEnd, Exit};
use crate::step::output::{Stream, Transcript};

/// How long to wait for a supervisor to end. It is longer than the time that a cancelled command gets to exit.
const CLOSE_WAIT: Duration = Duration::from_millis(1500);

/// The result of an order. The outer error means that the supervisor is gone or the disk is full, and the inner one
/// says why else it could not carry out the order.
pub(in crate::step) type Answer<T> = Result<Result<T, String>, EarlyEnd>;

/// Sends orders to one supervisor and reads its answers. Dropping it ends the supervisor and all that runs below it.
pub(in crate::step) struct SupervisorClient {
    orders: Pin<Box<dyn AsyncWrite + Send>>,
    frames: FramedRead<Pin<Box<dyn AsyncRead + Send>>, LengthDelimitedCodec>,
    /// Whether an order is still waiting for its reply.
    busy: bool,
}

impl SupervisorClient {
    pub(in crate::step) fn new(
        orders: Pin<Box<dyn AsyncWrite + Send>>,
        frames: Pin<Box<dyn AsyncRead + Send>>,
    ) -> Self {
        Self { orders, frames: FramedRead::new(frames, LengthDelimitedCodec::new()), busy: false }
    }

    pub(in crate::step) fn is_idle(&self) -> bool {
        !self.busy
    }

    /// Sends an order that has no output, and waits for its reply.
    pub(in crate::step) async fn ask(&mut self, order: &Order) -> Answer<()> {
        self.order(order).await?;
        self.acknowledgement().await
    }

    /// Streams a tar to the supervisor, which unpacks it.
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

    /// Has the supervisor pack files, and writes the tar to the path `tar`.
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
                return Err(EarlyEnd::Failed(format!("it left more than {MAX_ARCHIVE_GIB} GiB to keep; keep less")));
            }
            file.write_all(&payload).await?;
        }
    }

    /// Starts a command. [`Self::follow`] waits for it.
    pub(in crate::step) async fn start(&mut self, command: Invocation) -> Result<(), EarlyEnd> {
        self.order(&Order::Run(command)).await
    }

    /// Runs a command to its end, and throws its output away.
    pub(in crate::step) async fn run_silently(&mut self, command: Invocation) -> Answer<()> {
        self.start(command).await?;
        loop {
            if let (protocol::MESSAGE, message) = self.next().await? {
                return Ok(self.reply(&message)?.map(drop));
            }
        }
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

    /// Closes the connection, which ends whatever still runs, and adds the last output to the transcript.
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

    async fn order(&mut self, order: &Order) -> Result<(), EarlyEnd> {
        self.busy = true;
        self.send(protocol::MESSAGE, &serde_json::to_vec(order).map_err(io::Error::from)?).await
    }

    async fn send(&mut self, kind: u8, payload: &[u8]) -> Result<(), EarlyEnd> {
        self.orders.write_all(&protocol::frame(kind, payload)).await.map_err(|_| lost())?;
        self.orders.flush().await.map_err(|_| lost())
    }

    async fn next(&mut self) -> Result<(u8, BytesMut), EarlyEnd> {
        match self.frames.next().await {
            Some(Ok(mut frame)) if !frame.is_empty() => Ok((frame.get_u8(), frame)),
            Some(Err(error)) => Err(EarlyEnd::Failed(format!(
                "the release-sentinel process that runs it failed ({error}); re-run all jobs"
            ))),
            _ => Err(lost()),
        }
    }

    async fn acknowledgement(&mut self) -> Answer<()> {
        let (_, message) = self.next().await?;
        Ok(self.reply(&message)?.map(drop))
    }

    fn reply(&mut self, message: &[u8]) -> Answer<Option<Exit>> {
        self.busy = false;
        match serde_json::from_slice::<OrderReply>(message).map_err(|_| lost())? {
            Err(error) if error.is_disk_full => Err(io::Error::other(error.message).into()),
            reply => Ok(reply.map_err(|error| error.message)),
        }
    }
}

fn lost() -> EarlyEnd {
    EarlyEnd::Failed("it was ended from outside, or for lack of memory, before it gave a result".into())
}
