//! Images that are built from a `Dockerfile`.

use super::{asks_git, python};
use crate::cli::init::dockerfile::{FILE, context_paths};
use crate::cli::init::projects::Manifest;
use crate::cli::init::step::{DraftStep, Section};
use crate::cli::init::tree::Folder;

pub(super) fn recognise(folder: Folder) -> Option<Manifest> {
    folder.has(FILE).then(Manifest::default)
}

/// Builds in the nearest folder that has everything that the Dockerfile copies.
pub(super) fn steps(folder: Folder) -> Vec<DraftStep> {
    let (from_git, sources): (Vec<_>, Vec<_>) =
        context_paths(folder).into_iter().partition(|path| path.split('/').any(|name| name == ".git"));
    let found = folder.and_parents().find(|context| sources.iter().all(|source| has_source(*context, source)));
    let context = found.unwrap_or(folder);
    let mut build = DraftStep::new(Section::Builds, "image").text("dockerfile", &folder.join(FILE));
    if !context.is_root() {
        build = build.text("context", context.path);
    }
    let needs_git = !from_git.is_empty() || asks_git(&folder.text(FILE)) || python::takes_version_from_git(context);
    let build = build.flag("layer_cache", true).flag("git", needs_git && context.is_root());
    let build = build.off_if(found.is_none(), "The Dockerfile copies files that are not in the repository.");
    vec![DraftStep { workdir: Some(".".into()), covers: Some(context.path.to_owned()), ..build }]
}

/// A submodule is listed as one file, so a path inside a listed file counts too.
fn has_source(context: Folder, source: &str) -> bool {
    let root = context.root();
    let Some(path) = context.resolve(source.trim_matches('"')) else { return false };
    let mut parents = path.match_indices('/').map(|(end, _)| &path[..end]);
    path == "." || root.has(&path) || root.has_folder(&path) || parents.any(|parent| root.has(parent))
}
