//! Steps that run straight on this machine.

mod environment;
mod readable;
mod sandbox;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

pub(super) use sandbox::Sandbox;

use super::execution::Stop;
use super::place::{HOME, Place, WORK};
use super::{MODE_ARGUMENT, Runner};
use crate::step::supervisor::client::Link;
use crate::step::supervisor::protocol::Confinement;

const TEMP: &str = "tmp";
const OWN_FOLDERS: [&str; 3] = [WORK, HOME, TEMP];

/// Starts a supervisor for a step whose folders are in `root`.
pub(super) fn open(runner: &Runner, root: &Path, sandbox: Option<Sandbox>) -> Result<Place, Stop> {
    if !runner.host_steps() {
        return Err(Stop::CouldNotStart("the container action runs no step on the host; give it an `image`".into()));
    }
    OWN_FOLDERS.iter().try_for_each(|folder| fs::create_dir_all(root.join(folder)))?;
    // This path is the running program even if its file has been replaced since.
    let mut command = tokio::process::Command::new("/proc/self/exe");
    command.arg(MODE_ARGUMENT).env_clear().current_dir("/");
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let (Some(orders), Some(frames)) = (child.stdin, child.stdout) else {
        return Err(Stop::CouldNotStart("its supervisor has no pipes".into()));
    };
    Ok(Place {
        link: Link::new(Box::pin(orders), Box::pin(frames)),
        root: root.to_owned(),
        env: environment::base(root, sandbox.is_some()),
        network_env: environment::for_network(runner.console()),
        confinement: sandbox.map_or(Confinement::None, Confinement::Sandbox),
        container: None,
    })
}

/// A name with a slash is a path from `folder`. Any other is looked up in `path`.
pub(super) fn find_program(name: &str, path: &str, folder: &Path) -> Option<PathBuf> {
    if name.contains('/') {
        return Some(folder.join(name).components().collect());
    }
    let mut candidates = path.split(':').filter(|entry| !entry.is_empty()).map(|entry| folder.join(entry).join(name));
    candidates.find(|candidate| is_program(candidate))
}

fn is_program(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
}
