//! The kinds of deploy step, one to a file.
//!
//! To add a kind, give it a variant of [`DeployAction`], implement [`DeployTarget`] in a new file here, and name it in
//! [`of`].

mod command;
mod directory;
mod external;
mod old_releases;
mod push;
mod service_files;
mod target;

use std::collections::BTreeSet;

pub(super) use directory::{copy_tree, current_link};
pub(super) use service_files::{is_disposable, is_tool_output};
pub use target::RunnerKind;
pub(super) use target::{DeployTarget, StepEnd};

use crate::config::{DeployAction, DeployStep, Environment};

/// Returns the code that carries out a configured step.
pub(super) fn of(deploy: &DeployStep) -> Box<dyn DeployTarget + '_> {
    let name = &deploy.name;
    match &deploy.action {
        DeployAction::Run { step, capture, undo } => {
            Box::new(command::CommandStep { name, step, captures: capture, has_undo: undo.is_some() })
        }
        DeployAction::Push { repository, from, timeout_seconds } => {
            Box::new(push::PushStep { name, repository, build: from, timeout_seconds: *timeout_seconds })
        }
        DeployAction::Directory { path, from, keep } => {
            Box::new(directory::DirectoryStep { name, path, from, keep: *keep })
        }
        DeployAction::External { from } => Box::new(external::ExternalStep { name, from }),
    }
}

/// Returns the folders of a release that an environment's steps and probes name in `from`.
pub(super) fn source_folders(target: &Environment) -> BTreeSet<String> {
    let of_probes = target.verify.values().flatten().filter_map(|probe| probe.from.clone());
    let of_steps = target.deploy.iter().filter_map(|deploy| of(deploy).source_folder().map(String::from));
    of_probes.chain(of_steps).collect()
}
