//! Steps that run straight on this machine.

mod environment;
mod readable;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

pub(super) use environment::{base_variables, network_variables};

use super::exit::EarlyEnd;
use super::folders::{HOME, TEMP, WORK};
use super::supervisor::{MODE_ARGUMENT, Sandbox, SupervisorClient};
use super::variables::StepCommands;

const OWN_FOLDERS: [&str; 3] = [WORK, HOME, TEMP];

/// Makes a step's folders in `root`, and starts a supervisor for it.
pub(super) fn start_supervisor(root: &Path) -> Result<SupervisorClient, EarlyEnd> {
    for folder in OWN_FOLDERS {
        fs::create_dir_all(root.join(folder))?;
    }
    // This path is the running program even if its file has been replaced since.
    let mut command = tokio::process::Command::new("/proc/self/exe");
    command.arg(MODE_ARGUMENT).env_clear().current_dir("/");
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let (Some(orders), Some(frames)) = (child.stdin, child.stdout) else {
        return Err(EarlyEnd::CouldNotStart("its supervisor has no pipes".into()));
    };
    Ok(SupervisorClient::new(Box::pin(orders), Box::pin(frames)))
}

/// Returns the sandbox for a gate or build whose folders are in `root`. It can read nothing in or below `hidden`.
pub(super) fn sandbox(root: &Path, commands: &StepCommands, hidden: &[PathBuf]) -> Sandbox {
    let writable = OWN_FOLDERS.iter().map(|folder| root.join(folder)).collect();
    Sandbox::new(readable::paths(commands, hidden), writable)
}
