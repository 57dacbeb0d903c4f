//! Opens the sandbox of each gate or build on the host, with the most isolation that this machine can give.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use tokio::sync::{Mutex, OnceCell};

use super::readable::Readable;
use super::{OWN_FOLDERS, inherits_settings, spawn_supervisor, start_supervisor, start_supervisor_in_namespaces};
use crate::config::Step;
use crate::evidence::Isolation;
use crate::step::archive::{Overlay, remove_tree};
use crate::step::engines;
use crate::step::exit::EarlyEnd;
use crate::step::folders::{ROOT, WORK};
use crate::step::output::Console;
use crate::step::scratch::{new_folder_in, private_folder_in};
use crate::step::supervisor::protocol::Order;
use crate::step::supervisor::{MODE_ARGUMENT, PrivateRoot, Sandbox, SupervisorClient};
use crate::step::variables::StepCommands;

/// What the sandboxes of one job share.
pub(in crate::step) struct Sandboxes {
    scratch: PathBuf,
    /// The paths that no step may see.
    hidden: Vec<PathBuf>,
    console: Console,
    /// This is found once, before any step runs. A step could otherwise use up the machine's namespaces, so that the
    /// next one ran without.
    support: OnceCell<Support>,
    /// The unpacked copy of each commit, by its tar.
    copies: Mutex<HashMap<PathBuf, PathBuf>>,
}

/// What this machine lets us build a sandbox from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Support {
    NamespacesAndOverlay,
    Namespaces,
    LandlockAtMost,
}

/// A sandbox that is ready for a step's commands.
pub(in crate::step) struct OpenSandbox {
    pub(in crate::step) supervisor: SupervisorClient,
    pub(in crate::step) sandbox: Sandbox,
    /// Whether the working folder already shows the commit's files.
    pub(in crate::step) has_commit: bool,
}

impl Sandboxes {
    pub(in crate::step) fn new(scratch: PathBuf, hidden: Vec<PathBuf>, console: Console) -> Self {
        Self { scratch, hidden, console, support: OnceCell::new(), copies: Mutex::default() }
    }

    /// Makes the folder for one step's sandbox. It is in the scratch folder, unless the step's tools would find
    /// settings above that which Landlock keeps them from reading.
    pub(in crate::step) async fn new_folder(&self) -> Result<PathBuf, EarlyEnd> {
        if self.support().await? == Support::LandlockAtMost && inherits_settings(&self.scratch) {
            return Ok(private_folder_in(&std::env::temp_dir())?.canonicalize()?);
        }
        Ok(new_folder_in(&self.scratch)?)
    }

    /// Opens a sandbox in `folder`. With `commit`, which is a tar, it shows the job's one copy of that if it can.
    pub(in crate::step) async fn open(
        &self,
        folder: &Path,
        commands: &StepCommands,
        commit: Option<&Path>,
    ) -> Result<OpenSandbox, EarlyEnd> {
        let readable = Readable::for_step(commands, &self.hidden);
        let shared = match (self.support().await?, commit) {
            (Support::LandlockAtMost, _) => {
                let writable = OWN_FOLDERS.iter().map(|own| folder.join(own)).collect();
                let sandbox = Sandbox::of_landlock(readable.paths, writable);
                return Ok(OpenSandbox { supervisor: start_supervisor(folder)?, sandbox, has_commit: false });
            }
            (Support::NamespacesAndOverlay, Some(tar)) => Some(self.shared_copy(tar).await?),
            _ => None,
        };
        let has_commit = shared.is_some();
        let sandbox = Sandbox::in_namespaces(&readable.paths);
        let supervisor = enter_namespaces(folder, shared, readable).await?;
        Ok(OpenSandbox { supervisor, sandbox, has_commit })
    }

    /// Tells whether steps get namespaces of their own. A machine on which that cannot be found out gives none.
    pub(in crate::step) async fn have_namespaces(&self) -> bool {
        self.support().await.is_ok_and(|support| support != Support::LandlockAtMost)
    }

    async fn support(&self) -> Result<Support, EarlyEnd> {
        self.support.get_or_try_init(|| self.find_support()).await.copied()
    }

    /// Returns a folder whose [`WORK`] holds the tar's files. A supervisor unpacks them, so that a cancel stops that.
    async fn shared_copy(&self, tar: &Path) -> Result<PathBuf, EarlyEnd> {
        let mut copies = self.copies.lock().await;
        if let Some(copy) = copies.get(tar) {
            return Ok(copy.clone());
        }
        let copy = new_folder_in(&self.scratch)?;
        let archive = Some(std::path::absolute(tar)?);
        let order = Order::Unpack { archive, into: copy.join(WORK), overlay: Overlay::Layer };
        spawn_supervisor(&[MODE_ARGUMENT])?.ask(&order).await?.map_err(EarlyEnd::cannot_unpack)?;
        copies.insert(tar.to_owned(), copy.clone());
        Ok(copy)
    }

    /// Finds what the machine supports by building a sandbox, since kernels, security modules and disks each have a say.
    async fn find_support(&self) -> Result<Support, EarlyEnd> {
        let mut obstacle = String::new();
        for support in [Support::NamespacesAndOverlay, Support::Namespaces] {
            let (folder, shared) = (new_folder_in(&self.scratch)?, new_folder_in(&self.scratch)?);
            let tried =
                self.try_sandbox(&folder, (support == Support::NamespacesAndOverlay).then_some(shared.as_path())).await;
            let _ = remove_tree(&folder);
            match tried {
                Ok(()) => return Ok(support),
                Err(EarlyEnd::CouldNotStart(why) | EarlyEnd::Failed(why)) => obstacle = why,
                Err(fault) => return Err(fault),
            }
        }
        self.console.say(&format!(
            "Host gates and builds run without namespaces, so they keep the network and have no /tmp ({obstacle})."
        ));
        Ok(Support::LandlockAtMost)
    }

    /// Enters namespaces, and replaces a folder there. An overlay mounts even where it cannot do that, as on a disk without
    /// extended attributes, or in a folder that gives its files to another group.
    async fn try_sandbox(&self, folder: &Path, shared: Option<&Path>) -> Result<(), EarlyEnd> {
        let mut replaced = Path::new(WORK).to_owned();
        if let Some(shared) = shared {
            replaced.push("outer/inner");
            fs::create_dir_all(shared.join(&replaced))?;
        }
        let readable = Readable::for_step(&StepCommands::default(), &self.hidden);
        let mut supervisor = enter_namespaces(folder, shared.map(Path::to_owned), readable).await?;
        supervisor.ask(&Order::Empty(vec![Path::new(ROOT).join(replaced)])).await?.map_err(EarlyEnd::CouldNotStart)
    }
}

/// Lists what the sandbox enforces for this step. An engine that the step could reach counts as not enforced.
pub(in crate::step) fn isolation(sandbox: &Sandbox, step: &Step) -> Isolation {
    let mut isolation = sandbox.isolation(step);
    let closes_sockets = sandbox.in_namespaces || sandbox.closes_every_socket;
    let reaches_port = if sandbox.in_namespaces { engines::has_port_open_to(step) } else { engines::has_open_port() };
    if reaches_port || (!closes_sockets && engines::has_open_socket()) {
        isolation.not_enforced.push("docker_socket".into());
    } else if closes_sockets {
        isolation.enforced.push("docker_socket".into());
    }
    isolation
}

async fn enter_namespaces(
    folder: &Path,
    shared: Option<PathBuf>,
    readable: Readable,
) -> Result<SupervisorClient, EarlyEnd> {
    let root = PrivateRoot { folder: folder.to_owned(), shared, readable: readable.paths, links: readable.links };
    let mut supervisor = start_supervisor_in_namespaces()?;
    supervisor.ask(&Order::Enter(root)).await?.map_err(EarlyEnd::CouldNotStart)?;
    Ok(supervisor)
}
