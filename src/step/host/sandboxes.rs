//! Opens the sandbox of each gate or build on the host, with the most isolation that this machine can give.

use std::fs;
use std::path::{Path, PathBuf};

use tokio::sync::OnceCell;

use super::copies::Copies;
use super::readable::Readable;
use super::{OWN_FOLDERS, inherits_settings, start_supervisor, start_supervisor_in_namespaces};
use crate::config::{Need, Step};
use crate::evidence::Isolation;
use crate::step::archive::remove_tree;
use crate::step::chores::{Chores, TemporaryFolder};
use crate::step::engines;
use crate::step::exit::EarlyEnd;
use crate::step::folders::{ROOT, WORK};
use crate::step::output::Console;
use crate::step::scratch::{new_folder_in, private_folder_in};
use crate::step::supervisor::protocol::Order;
use crate::step::supervisor::{PrivateRoot, Sandbox, SupervisorClient};
use crate::step::variables::StepCommands;

/// What the sandboxes of one job share.
pub(in crate::step) struct Sandboxes {
    scratch: PathBuf,
    /// The paths that no step may see.
    hidden: Vec<PathBuf>,
    console: Console,
    chores: Chores,
    /// This is found once, before any step runs. A step could otherwise use up the machine's namespaces, so that the
    /// next one ran without.
    support: OnceCell<Support>,
    copies: Copies,
}

/// What this machine lets us build a sandbox from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Support {
    NamespacesAndOverlay,
    Namespaces,
    LandlockAtMost,
}

impl Support {
    /// A build gets a copy of its own: builds move folders about, and an overlay cannot rename a committed one.
    fn shares_files_with(self, id: &Need) -> bool {
        self == Self::NamespacesAndOverlay && matches!(id, Need::Gate(_))
    }
}

/// A sandbox that is ready for a step's commands.
pub(in crate::step) struct OpenSandbox {
    pub(in crate::step) supervisor: SupervisorClient,
    pub(in crate::step) sandbox: Sandbox,
    /// Whether the working folder already shows the commit's files.
    pub(in crate::step) has_commit: bool,
}

impl Sandboxes {
    pub(in crate::step) fn new(scratch: PathBuf, hidden: Vec<PathBuf>, console: Console, chores: Chores) -> Self {
        let copies = Copies::new(scratch.clone(), chores.clone());
        Self { scratch, hidden, console, chores, support: OnceCell::new(), copies }
    }

    /// Makes the folder for one step's sandbox. It is in the scratch folder, unless the step's tools would find
    /// settings above that which Landlock keeps them from reading.
    pub(in crate::step) async fn new_folder(&self) -> Result<TemporaryFolder, EarlyEnd> {
        if self.support().await? == Support::LandlockAtMost && inherits_settings(&self.scratch) {
            return Ok(TemporaryFolder::outside_scratch(private_folder_in(&std::env::temp_dir())?.canonicalize()?));
        }
        Ok(self.chores.adopt(new_folder_in(&self.scratch)?))
    }

    /// Opens the sandbox of the step `id` in `folder`. With namespaces, it shows the files of the tar `commit`.
    pub(in crate::step) async fn open(
        &self,
        id: &Need,
        folder: &Path,
        commands: &StepCommands,
        commit: &Path,
    ) -> Result<OpenSandbox, EarlyEnd> {
        let readable = Readable::for_step(commands, &self.hidden);
        let support = self.support().await?;
        if support == Support::LandlockAtMost {
            let writable = OWN_FOLDERS.iter().map(|own| folder.join(own)).collect();
            let sandbox = Sandbox::of_landlock(readable.paths, writable);
            return Ok(OpenSandbox { supervisor: start_supervisor(folder)?, sandbox, has_commit: false });
        }
        let shared = if support.shares_files_with(id) {
            Some(self.copies.shared(commit).await?)
        } else {
            fs::rename(self.copies.own(commit).await?.path(), PrivateRoot::written_in(folder))?;
            None
        };
        let sandbox = Sandbox::in_namespaces(&readable.paths);
        let supervisor = enter_namespaces(folder, shared, readable).await?;
        Ok(OpenSandbox { supervisor, sandbox, has_commit: true })
    }

    /// Makes the copy of the tar `commit` that [`Self::open`] will need for the step `id`.
    pub(in crate::step) async fn unpack_ahead(&self, id: &Need, commit: &Path) -> Result<(), EarlyEnd> {
        match self.support().await? {
            Support::LandlockAtMost => Ok(()),
            support if support.shares_files_with(id) => self.copies.shared(commit).await.map(drop),
            _ => self.copies.add_spare(commit).await,
        }
    }

    /// Starts to remove the copies under the overlays. No gate may be running.
    pub(in crate::step) async fn drop_shared_copies(&self) {
        self.copies.drop_shared().await;
    }

    /// Tells whether steps get namespaces of their own. A machine on which that cannot be found out gives none.
    pub(in crate::step) async fn have_namespaces(&self) -> bool {
        self.support().await.is_ok_and(|support| support != Support::LandlockAtMost)
    }

    async fn support(&self) -> Result<Support, EarlyEnd> {
        self.support.get_or_try_init(|| self.find_support()).await.copied()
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
