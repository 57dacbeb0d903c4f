//! The kinds of project that `init` knows, with a file for each.
//!
//! Each kind has two functions. `recognise` tells whether a folder holds such a project, and `steps` drafts the gates and
//! builds that repeat what that project already does.

mod cargo;
mod go;
mod helm;
mod hugo;
mod image;
mod node;
mod node_manager;
mod python;
mod terraform;

use super::projects::{Ecosystem, Manifest, Projects};
use super::step::DraftStep;
use super::tree::Folder;

pub(super) fn recognise(kind: Ecosystem, folder: Folder) -> Option<Manifest> {
    match kind {
        Ecosystem::Rust => cargo::recognise(folder),
        Ecosystem::Node => node::recognise(folder),
        Ecosystem::Python => python::recognise(folder),
        Ecosystem::Go => go::recognise(folder),
        Ecosystem::Hugo => hugo::recognise(folder),
        Ecosystem::Helm => helm::recognise(folder),
        Ecosystem::Terraform => terraform::recognise(folder),
        Ecosystem::Dockerfile => image::recognise(folder),
    }
}

pub(super) fn steps(kind: Ecosystem, folder: Folder, projects: &Projects) -> Vec<DraftStep> {
    match kind {
        Ecosystem::Rust => cargo::steps(folder, projects),
        Ecosystem::Node => node::steps(folder, projects),
        Ecosystem::Python => python::steps(folder, projects),
        Ecosystem::Go => go::steps(folder, projects),
        Ecosystem::Hugo => hugo::steps(folder, projects),
        Ecosystem::Helm => helm::steps(folder, projects),
        Ecosystem::Terraform => terraform::steps(folder, projects),
        Ecosystem::Dockerfile => image::steps(folder),
    }
}

/// Tells whether a script or source file asks git for a version or a commit.
fn asks_git(code: &str) -> bool {
    ["git describe", "git rev-parse", "git rev-list", "git log"].iter().any(|command| code.contains(command))
}
