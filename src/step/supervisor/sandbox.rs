//! What each command of a gate or build on the host gives up as it starts: privileges, most capabilities, the network
//! if it is to have none, and the paths that Landlock closes.

use std::io;
use std::path::PathBuf;
use std::sync::LazyLock;

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, LandlockStatus, Ruleset, RulesetAttr, RulesetCreatedAttr,
    RulesetError, Scope, path_beneath_rules,
};
use rustix::thread::{self, CapabilitySet};
use serde::{Deserialize, Serialize};

use super::network;
use super::private_root::{DEVICES, TERMINAL, WRITABLE};
use crate::config::Step;
use crate::evidence::Isolation;

/// The capabilities that a step keeps when the job runs as root: enough to unpack an archive and to drop to another
/// user.
const CAPABILITIES: CapabilitySet = CapabilitySet::CHOWN
    .union(CapabilitySet::DAC_OVERRIDE)
    .union(CapabilitySet::FOWNER)
    .union(CapabilitySet::SETGID)
    .union(CapabilitySet::SETUID);

/// Each protection, and the Landlock version that brought it. Namespaces give them all.
const PROTECTIONS: [(&str, i32); 6] =
    [("environment", 0), ("privileges", 0), ("files", 1), ("processes", 1), ("truncation", 3), ("signals", 6)];

/// The Landlock version that brought control of connections to socket files.
const SOCKETS_SINCE: i32 = 9;

/// The kernel's Landlock version, or the lower one that `SENTINEL_LANDLOCK_ABI` asks for. 0 means none.
static VERSION: LazyLock<i32> = LazyLock::new(|| {
    // The library tells the version only to a thread that has restricted itself.
    let probe = || Ruleset::default().handle_access(AccessFs::Execute)?.create()?.restrict_self();
    let kernel = match std::thread::spawn(probe).join() {
        Ok(Ok(status)) => match status.landlock {
            LandlockStatus::Available { effective_abi, .. } => effective_abi as i32,
            LandlockStatus::NotEnabled | LandlockStatus::NotImplemented => 0,
        },
        _ => 0,
    };
    let cap = std::env::var("SENTINEL_LANDLOCK_ABI").ok().and_then(|cap| cap.parse::<u8>().ok());
    cap.map_or(kernel, |cap| kernel.min(cap.into()))
});

/// The paths that a gate or build on the host may use, and the Landlock version that enforces that.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(in crate::step) struct Sandbox {
    /// Whether the supervisor has namespaces of its own, and has entered a private root there.
    pub(in crate::step) in_namespaces: bool,
    /// Whether no socket file of the machine can be connected to. A private root alone cannot promise that, since a
    /// server may make one in a toolchain's folder after the step has started.
    pub(in crate::step) closes_every_socket: bool,
    version: i32,
    readable: Vec<PathBuf>,
    writable: Vec<PathBuf>,
}

impl Sandbox {
    /// Returns the sandbox for a machine without namespaces, where only Landlock keeps a step from the other paths.
    pub(in crate::step) fn of_landlock(readable: Vec<PathBuf>, writable: Vec<PathBuf>) -> Self {
        Self {
            in_namespaces: false,
            closes_every_socket: *VERSION >= SOCKETS_SINCE,
            version: *VERSION,
            readable,
            writable,
        }
    }

    /// Returns the sandbox for a private root that shows these paths of the machine. Landlock is a second wall there,
    /// and also closes the machine's abstract sockets to a command that has the network.
    pub(in crate::step) fn in_namespaces(shown: &[PathBuf]) -> Self {
        // The first version adds little, and forbids moving a file to another folder.
        let version = if *VERSION == 1 { 0 } else { *VERSION };
        let writable = WRITABLE.iter().chain([&TERMINAL]).map(PathBuf::from).collect();
        // A step may connect to sockets in its own `/tmp`, and so to those of a toolchain that appears there.
        let is_among_own = |path: &PathBuf| ["/tmp", "/var/tmp", "/dev/shm"].iter().any(|own| path.starts_with(own));
        let closes_every_socket = version >= SOCKETS_SINCE && !shown.iter().any(is_among_own);
        Self { in_namespaces: true, closes_every_socket, version, readable: vec!["/".into()], writable }
    }

    /// Lists what [`Self::enter`] enforces. The list is exact, because entering fails rather than settle for less.
    pub(in crate::step) fn isolation(&self, step: &Step) -> Isolation {
        let mut wanted = PROTECTIONS.map(|(name, since)| (name, self.in_namespaces || self.version >= since)).to_vec();
        wanted.push(("unix_sockets", self.closes_every_socket));
        // Landlock tells connections apart by port only, and loopback has to work.
        if !step.network {
            wanted.push(("network", self.in_namespaces));
        }
        wanted.extend([("file_attributes", self.in_namespaces), ("memory", false), ("process_count", false)]);
        let names = |enforced: bool| -> Vec<String> {
            wanted.iter().filter(|(_, is_given)| *is_given == enforced).map(|(name, _)| name.to_string()).collect()
        };
        Isolation { container: false, enforced: names(true), not_enforced: names(false) }
    }

    /// Confines the calling thread, and whatever it starts.
    pub(super) fn enter(&self, offline: bool) -> io::Result<()> {
        if offline && self.in_namespaces {
            network::go_offline()?;
        }
        thread::set_no_new_privs(true)?;
        if self.version > 0 {
            self.restrict().map_err(|error| io::Error::other(format!("Landlock refused the sandbox: {error}")))?;
        }
        let mut held = thread::capabilities(None)?;
        held.effective &= CAPABILITIES;
        held.permitted &= CAPABILITIES;
        held.inheritable = CapabilitySet::empty();
        Ok(thread::set_capabilities(None, held)?)
    }

    fn restrict(&self) -> Result<(), RulesetError> {
        let abi = ABI::from(self.version);
        let all = AccessFs::from_all(abi);
        let mut ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(all)?;
        if !Scope::from_all(abi).is_empty() {
            ruleset = ruleset.scope(Scope::from_all(abi))?;
        }
        ruleset
            .create()?
            .add_rules(path_beneath_rules(&self.readable, AccessFs::from_read(ABI::V1)))?
            .add_rules(path_beneath_rules(["/etc"], AccessFs::ReadDir))?
            .add_rules(path_beneath_rules(DEVICES, AccessFs::from_file(abi)))?
            .add_rules(path_beneath_rules(&self.writable, all & !(AccessFs::MakeBlock | AccessFs::MakeChar)))?
            .restrict_self()
            .map(drop)
    }
}
