//! What we and a supervisor say to each other. A frame is a big-endian length, a kind and a payload.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::step::archive::{Overlay, Selection};
use crate::step::host::Sandbox;

/// An [`Order`] or a [`Reply`], as JSON.
pub(in crate::step) const MESSAGE: u8 = b'm';
/// Part of an archive. An empty part ends one that is sent to the supervisor.
pub(in crate::step) const DATA: u8 = b'd';
pub(in crate::step) const STDOUT: u8 = b'o';
pub(in crate::step) const STDERR: u8 = b'e';

pub(in crate::step) const CHUNK_BYTES: usize = 64 << 10;

#[derive(Debug, Serialize, Deserialize)]
pub(in crate::step) enum Order {
    /// Without `archive`, the tar follows as data frames.
    Unpack {
        archive: Option<PathBuf>,
        into: PathBuf,
        overlay: Overlay,
    },
    Empty(Vec<PathBuf>),
    /// Makes these folders, and gives all that is in them to an image's user.
    Own {
        folders: Vec<PathBuf>,
        user: String,
    },
    Run(Command),
    /// Answered with data frames.
    Pack {
        root: PathBuf,
        selection: Selection,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub(in crate::step) struct Command {
    pub(in crate::step) argv: Vec<String>,
    pub(in crate::step) env: BTreeMap<String, String>,
    pub(in crate::step) folder: PathBuf,
    pub(in crate::step) confinement: Confinement,
    pub(in crate::step) time_left: Duration,
    pub(in crate::step) leftovers: Leftovers,
    /// Otherwise both go down one pipe, which keeps their order.
    pub(in crate::step) split_streams: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(in crate::step) enum Confinement {
    None,
    Sandbox(Sandbox),
    /// An image's `USER`.
    User(String),
}

/// What becomes of the processes that a command leaves behind when it exits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::step) enum Leftovers {
    /// They may serve the next command.
    Keep,
    Kill,
    /// They outlive us, as a service that a deploy has started must.
    Release,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::step) enum Exit {
    Code(i32),
    Signal(i32),
}

/// Ends the answer to every order. Only a command has an exit.
pub(in crate::step) type Reply = Result<Option<Exit>, String>;

pub(in crate::step) fn frame(kind: u8, payload: &[u8]) -> Vec<u8> {
    let length = u32::try_from(payload.len() + 1).unwrap_or(u32::MAX);
    [&length.to_be_bytes()[..], &[kind], payload].concat()
}

pub(in crate::step) fn read_frame(input: &mut impl Read) -> io::Result<(u8, Vec<u8>)> {
    let mut header = [0; 5];
    input.read_exact(&mut header)?;
    let [length @ .., kind] = header;
    let mut payload = vec![0; u32::from_be_bytes(length).saturating_sub(1) as usize];
    input.read_exact(&mut payload)?;
    Ok((kind, payload))
}
