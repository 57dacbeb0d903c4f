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

/// Files that tools look for in every folder above their working folder. Cargo, for one, fails if it cannot read its own.
const INHERITED_SETTINGS: [&str; 9] = [
    ".cargo/config",
    ".cargo/config.toml",
    ".editorconfig",
    ".npmrc",
    ".tool-versions",
    ".yarnrc",
    ".yarnrc.yml",
    "package.json",
    "rust-toolchain.toml",
];

/// Tells whether a step that works below `folder` would find such a file, as it can where `RUNNER_TEMP` is in the home.
pub(super) fn inherits_settings(folder: &Path) -> bool {
    folder.ancestors().any(|above| INHERITED_SETTINGS.iter().any(|name| above.join(name).exists()))
}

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
