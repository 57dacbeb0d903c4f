//! What we and a supervisor say to each other. A frame is a big-endian length, a kind and a payload.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::private_root::PrivateRoot;
use super::sandbox::Sandbox;
use crate::step::archive::{Overlay, Selection};
use crate::step::exit::Exit;
use crate::step::repositories::Placement;
use crate::step::saved_plans::PlanReader;

/// The kind of frame that holds an [`Order`] or an [`OrderReply`], as JSON.
pub(in crate::step) const MESSAGE: u8 = b'm';
/// The kind of frame that holds part of an archive. An empty part ends an archive that is sent to the supervisor.
pub(in crate::step) const DATA: u8 = b'd';
pub(in crate::step) const STDOUT: u8 = b'o';
pub(in crate::step) const STDERR: u8 = b'e';

pub(in crate::step) const CHUNK_BYTES: usize = 64 << 10;

/// Something that the job tells a supervisor to do.
#[derive(Debug, Serialize, Deserialize)]
pub(in crate::step) enum Order {
    /// Gives a supervisor that has namespaces of its own a filesystem there, and prepares a network with only loopback.
    Enter(PrivateRoot),
    /// Unpacks a tar. Without `archive`, the tar follows as data frames.
    Unpack { archive: Option<PathBuf>, into: PathBuf, overlay: Overlay },
    /// Removes everything from these folders.
    Empty(Vec<PathBuf>),
    /// Gives everything in this folder the present time.
    RenewTimes(PathBuf),
    /// Moves a session's `.git` folders into its working folder, or out of it.
    PlaceRepositories(Placement),
    /// Moves the saved Terraform plans that `reader` uses into the working folder, and the others out of it.
    PlaceSavedPlans { root: PathBuf, reader: PlanReader },
    /// Makes these folders, and gives all that is in them to an image's user.
    Own { folders: Vec<PathBuf>, user: String },
    /// Makes the step's home that of an image's user in the container's `/etc/passwd`.
    SetHome { user: String },
    /// Runs a command, whose output comes back as frames.
    Run(Invocation),
    /// Packs a tar, which comes back as data frames.
    Pack { root: PathBuf, selection: Selection },
    /// Fails if the disk that holds this folder is full.
    RequireRoom(PathBuf),
}

/// One command, with everything that the supervisor needs to start it.
#[derive(Debug, Serialize, Deserialize)]
pub(in crate::step) struct Invocation {
    pub(in crate::step) argv: Vec<String>,
    pub(in crate::step) env: BTreeMap<String, String>,
    pub(in crate::step) folder: PathBuf,
    pub(in crate::step) confinement: Confinement,
    /// Whether the command is meant to run without the network.
    pub(in crate::step) offline: bool,
    pub(in crate::step) time_left: Duration,
    pub(in crate::step) leftovers: Leftovers,
    /// Whether standard output and standard error get a pipe each. One pipe for both keeps their order.
    pub(in crate::step) split_streams: bool,
}

/// How a command is restricted just before it starts.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(in crate::step) enum Confinement {
    None,
    Sandbox(Sandbox),
    /// It runs as an image's `USER`.
    User(String),
}

/// What becomes of the processes that a command leaves behind when it exits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::step) enum Leftovers {
    /// They keep running, for the next command to use.
    Keep,
    Kill,
    /// They outlive the job, as a service that a deploy has started must.
    Release,
}

/// The last frame of the answer to every order. It holds an exit only if the order was to run a command.
pub(in crate::step) type OrderReply = Result<Option<Exit>, OrderError>;

/// Why an order could not be carried out.
#[derive(Debug, Serialize, Deserialize)]
pub(in crate::step) struct OrderError {
    pub(in crate::step) message: String,
    pub(in crate::step) is_disk_full: bool,
}

impl From<io::Error> for OrderError {
    fn from(error: io::Error) -> Self {
        Self { message: error.to_string(), is_disk_full: crate::support::is_disk_full(&error) }
    }
}

/// Encodes one frame.
pub(in crate::step) fn frame(kind: u8, payload: &[u8]) -> Vec<u8> {
    let length = u32::try_from(payload.len() + 1).unwrap_or(u32::MAX);
    [&length.to_be_bytes()[..], &[kind], payload].concat()
}

/// Reads one frame, and returns its kind and its payload.
pub(in crate::step) fn read_frame(input: &mut impl Read) -> io::Result<(u8, Vec<u8>)> {
    let mut header = [0; 5];
    input.read_exact(&mut header)?;
    let [length @ .., kind] = header;
    let mut payload = vec![0; u32::from_be_bytes(length).saturating_sub(1) as usize];
    input.read_exact(&mut payload)?;
    Ok((kind, payload))
}
