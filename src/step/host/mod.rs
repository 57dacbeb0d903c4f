//! Steps that run straight on this machine.

mod copies;
mod environment;
mod logins;
mod readable;
mod sandboxes;

use std::fs;
use std::path::Path;
use std::process::Stdio;

pub(super) use environment::{base_variables, description, network_variables, proxies_with_login};
pub(super) use logins::{lend_logins, take_back_logins};
pub(super) use sandboxes::{OpenSandbox, Sandboxes, isolation};

use super::exit::EarlyEnd;
use super::folders::{HOME, TEMP, WORK};
use super::supervisor::{MODE_ARGUMENT, NAMESPACES_ARGUMENT, OWN_PROGRAM, SupervisorClient};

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
fn inherits_settings(folder: &Path) -> bool {
    folder.ancestors().any(|above| INHERITED_SETTINGS.iter().any(|name| above.join(name).exists()))
}

/// Makes a step's folders in `root`, and starts a supervisor for it.
pub(super) fn start_supervisor(root: &Path) -> Result<SupervisorClient, EarlyEnd> {
    for folder in OWN_FOLDERS {
        fs::create_dir_all(root.join(folder))?;
    }
    spawn_supervisor(&[MODE_ARGUMENT])
}

/// Starts a supervisor in namespaces of its own. Its first order must be to enter a private root.
fn start_supervisor_in_namespaces() -> Result<SupervisorClient, EarlyEnd> {
    spawn_supervisor(&[MODE_ARGUMENT, NAMESPACES_ARGUMENT])
}

fn spawn_supervisor(arguments: &[&str]) -> Result<SupervisorClient, EarlyEnd> {
    let mut command = tokio::process::Command::new(OWN_PROGRAM);
    command.args(arguments).env_clear().current_dir("/");
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let (Some(orders), Some(frames)) = (child.stdin, child.stdout) else {
        return Err(EarlyEnd::CouldNotStart("its supervisor has no pipes".into()));
    };
    Ok(SupervisorClient::new(Box::pin(orders), Box::pin(frames)))
}
