//! Go modules.

use crate::cli::init::projects::{Manifest, Projects, words};
use crate::cli::init::step::DraftStep;
use crate::cli::init::tree::Folder;
use crate::cli::init::versions::Toolchain;

const GO: Toolchain = Toolchain { files: &[".go-version"], names: &["golang", "go"] };

/// A `go.mod` with no Go code belongs to something else, such as a Hugo site.
pub(super) fn recognise(folder: Folder) -> Option<Manifest> {
    if !folder.has("go.mod") || !folder.all_files().any(|file| file.ends_with(".go")) {
        return None;
    }
    let manifest = folder.text("go.mod");
    let module = manifest.lines().find_map(|line| line.trim().strip_prefix("module "));
    Some(Manifest {
        name: module.and_then(|rest| words(rest).find(|word| !word.is_empty())).map(str::to_owned),
        names_used: words(&manifest).map(str::to_owned).collect(),
        ..Manifest::default()
    })
}

pub(super) fn steps(folder: Folder, projects: &Projects) -> Vec<DraftStep> {
    let image = format!("golang:{}", GO.pinned(folder).as_deref().unwrap_or("1"));
    let mut steps = vec![DraftStep::built_in("go-test", &image)];
    if projects.scripts_mention(folder, &["go vet"]) {
        steps.push(DraftStep::built_in("go-vet", &image));
    }
    steps
}
