//! The supervisor's end of the connection to the job.

use std::fs::File;
use std::io::{self, Cursor, Read, Write};
use std::os::fd::AsFd;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use super::processes;
use super::protocol::{self, Order};

/// The frames that arrive on standard input, and those that leave on standard output.
pub(super) struct Channel {
    frames: Receiver<(u8, Vec<u8>)>,
    out: File,
}

impl Channel {
    /// Standard input has a thread of its own, so that its end is noticed whatever else is going on.
    pub(super) fn open() -> io::Result<Self> {
        let (sender, frames) = mpsc::sync_channel(4);
        thread::Builder::new().spawn(move || {
            let mut input = io::stdin().lock();
            while protocol::read_frame(&mut input).is_ok_and(|frame| sender.send(frame).is_ok()) {}
            if !processes::are_released() {
                processes::end_all_and_exit();
            }
        })?;
        Ok(Self { frames, out: io::stdout().as_fd().try_clone_to_owned()?.into() })
    }

    pub(super) fn next_order(&self) -> io::Result<Option<Order>> {
        self.frames.recv().ok().map(|(_, message)| Ok(serde_json::from_slice(&message)?)).transpose()
    }

    pub(super) fn send(&self, kind: u8, payload: &[u8]) -> io::Result<()> {
        (&self.out).write_all(&protocol::frame(kind, payload))
    }

    /// Returns a reader of the archive that follows an order.
    pub(super) fn incoming(&self) -> impl Read {
        let parts = self.frames.iter().map(|(_, part)| part).take_while(|part| !part.is_empty());
        Incoming { parts, part: Cursor::default() }
    }
}

struct Incoming<I> {
    parts: I,
    part: Cursor<Vec<u8>>,
}

impl<I: Iterator<Item = Vec<u8>>> Read for Incoming<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.part.position() == self.part.get_ref().len() as u64 {
            self.part = Cursor::new(self.parts.next().unwrap_or_default());
        }
        self.part.read(buffer)
    }
}

/// What is written goes out as data frames.
impl Write for &Channel {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let part = &bytes[..bytes.len().min(protocol::CHUNK_BYTES)];
        self.send(protocol::DATA, part).map(|()| part.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
