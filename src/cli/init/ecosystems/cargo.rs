//! Rust packages and workspaces.

use crate::cli::init::projects::{Ecosystem, Manifest, Projects, words};
use crate::cli::init::step::DraftStep;
use crate::cli::init::tree::Folder;
use crate::config::is_within;

const MANIFEST: &str = "Cargo.toml";
/// The image's rustup installs whatever `rust-toolchain.toml` asks for.
const IMAGE: &str = "rust:1";
/// Crates that put the commit or tag into a build.
const GIT_CRATES: &[&str] = &["git-testament", "git-version", "shadow-rs", "vergen"];

pub(super) fn recognise(folder: Folder) -> Option<Manifest> {
    folder.has(MANIFEST).then(|| Manifest {
        name: folder.data(MANIFEST)["package"]["name"].as_str().map(str::to_owned),
        names_used: words(&folder.text(MANIFEST)).map(|word| word.trim_end_matches(".workspace").to_owned()).collect(),
        ..Manifest::default()
    })
}

pub(super) fn steps(folder: Folder, projects: &Projects) -> Vec<DraftStep> {
    if is_workspace_member(folder) {
        return Vec::new();
    }
    let members = projects.inside(folder, Ecosystem::Rust).map(|member| member.folder);
    let needs_git = members.chain([folder]).any(reads_git);
    let mut steps = vec![DraftStep::built_in("cargo-test", IMAGE).flag("git", needs_git)];
    steps.extend(rustfmt(folder, projects));
    steps.extend(clippy(folder, projects).map(|gate| gate.flag("git", needs_git)));
    steps
}

/// Tells whether an outer workspace's gates cover this package.
fn is_workspace_member(folder: Folder) -> bool {
    let workspace_of = |folder: Folder| folder.data(MANIFEST).get("workspace").cloned();
    let nearest = folder.and_parents().find_map(|outer| Some((outer, workspace_of(outer)?)));
    nearest.is_some_and(|(outer, workspace)| {
        let excluded = workspace["exclude"].as_array().into_iter().flatten();
        let mut excluded = excluded.filter_map(|path| outer.resolve(path.as_str()?));
        outer.path != folder.path && !excluded.any(|path| is_within(folder.path, &path))
    })
}

fn reads_git(package: Folder) -> bool {
    let manifest = package.text(MANIFEST);
    GIT_CRATES.iter().any(|name| manifest.contains(name)) || package.text("build.rs").contains("new(\"git\")")
}

fn rustfmt(folder: Folder, projects: &Projects) -> Option<DraftStep> {
    let is_nightly = projects.scripts_mention(folder, &["+nightly fmt"]);
    let is_used =
        folder.has_any(&["rustfmt.toml", ".rustfmt.toml"]) || projects.scripts_mention(folder, &["cargo fmt"]);
    let gate = DraftStep::built_in("cargo-fmt", IMAGE).off_if(is_nightly, "This project formats with nightly Rust.");
    is_used.then_some(gate)
}

/// Runs Clippy as the project does, since the built-in gate's options may find what the project lets pass.
fn clippy(folder: Folder, projects: &Projects) -> Option<DraftStep> {
    let manifest = folder.data(MANIFEST);
    let is_used = folder.has_any(&["clippy.toml", ".clippy.toml"])
        || ["/lints/clippy", "/workspace/lints/clippy"].iter().any(|table| manifest.pointer(table).is_some())
        || projects.scripts_mention(folder, &["cargo clippy"]);
    let own =
        projects.own_scripts(folder)?.arguments_of("cargo clippy").filter(|arguments| !arguments.contains(&"--fix"));
    let argv = [vec!["cargo", "clippy"], own.unwrap_or(vec!["--workspace"])].concat();
    is_used.then(|| DraftStep::built_in("cargo-clippy", IMAGE).argv(&argv))
}
