//! The kinds of project that `init` knows, with a file for each.
//!
//! Each file has two functions. `recognise` tells whether a folder holds such a project, and `steps` drafts the gates and
//! builds that repeat what that project already does.

mod cargo;
pub(super) mod dockerfile;
mod go;
mod helm;
mod hugo;
mod node;
mod node_manager;
mod python;
mod terraform;

use serde::Serialize;

use super::projects::{Links, Projects};
use super::step::DraftStep;
use super::tree::Folder;

/// A kind of project.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ecosystem {
    Rust,
    Node,
    Python,
    Go,
    Hugo,
    Helm,
    Terraform,
    Dockerfile,
}

impl Ecosystem {
    pub(super) const ALL: [Self; 8] =
        [Self::Rust, Self::Node, Self::Python, Self::Go, Self::Hugo, Self::Helm, Self::Terraform, Self::Dockerfile];

    pub(super) fn recognise(self, folder: Folder) -> Option<Links> {
        match self {
            Self::Rust => cargo::recognise(folder),
            Self::Node => node::recognise(folder),
            Self::Python => python::recognise(folder),
            Self::Go => go::recognise(folder),
            Self::Hugo => hugo::recognise(folder),
            Self::Helm => helm::recognise(folder),
            Self::Terraform => terraform::recognise(folder),
            Self::Dockerfile => dockerfile::recognise(folder),
        }
    }

    pub(super) fn steps(self, folder: Folder, projects: &Projects) -> Vec<DraftStep> {
        match self {
            Self::Rust => cargo::steps(folder, projects),
            Self::Node => node::steps(folder, projects),
            Self::Python => python::steps(folder, projects),
            Self::Go => go::steps(folder, projects),
            Self::Hugo => hugo::steps(folder, projects),
            Self::Helm => helm::steps(folder, projects),
            Self::Terraform => terraform::steps(folder, projects),
            Self::Dockerfile => dockerfile::steps(folder),
        }
    }
}

/// Tells whether a script or source file asks git for a version or a commit.
fn asks_git(code: &str) -> bool {
    ["git describe", "git rev-parse", "git rev-list", "git log"].iter().any(|command| code.contains(command))
}
