//! Helm charts.

use std::collections::BTreeSet;

use crate::cli::init::projects::{Manifest, Projects};
use crate::cli::init::step::{DraftStep, Section};
use crate::cli::init::tree::Folder;
use crate::cli::init::versions::Toolchain;

const MANIFEST: &str = "Chart.yaml";
const HELM: Toolchain = Toolchain { files: &[], names: &["helm"] };
const DEFAULT_VERSION: &str = "3.19.0";

/// A chart inside another is a part of that one.
pub(super) fn recognise(folder: Folder) -> Option<Manifest> {
    if !folder.has(MANIFEST) || folder.and_parents().skip(1).any(|outer| outer.has(MANIFEST)) {
        return None;
    }
    let repositories = repositories(folder);
    let folders_used = repositories.iter().filter_map(|url| folder.resolve(url.strip_prefix("file://")?)).collect();
    Some(Manifest { folders_used, ..Manifest::default() })
}

/// Renders the chart, and lints it if the project does.
pub(super) fn steps(folder: Folder, projects: &Projects) -> Vec<DraftStep> {
    let image = format!("alpine/helm:{}", HELM.pinned(folder).as_deref().unwrap_or(DEFAULT_VERSION));
    let setup = fetch_dependencies(folder);
    // chart-testing keeps the values that a chart needs for a test in such files.
    let values = folder.files_starting("ci/").find(|file| file.ends_with("-values.yaml"));
    let gate = |command: &str| {
        let mut argv = vec!["helm", command, "."];
        argv.extend(values.into_iter().flat_map(|file| ["--values", file]));
        DraftStep::new(Section::Gates, &format!("helm-{command}")).image(&image).setup(&setup).argv(&argv)
    };
    let mut steps = Vec::new();
    if folder.data(MANIFEST)["type"] != "library" {
        steps.push(gate("template"));
    }
    if projects.scripts_mention(folder, &["helm lint", "ct lint"]) {
        steps.push(gate("lint"));
    }
    steps
}

fn repositories(folder: Folder) -> BTreeSet<String> {
    let chart = folder.data(MANIFEST);
    let dependencies = chart["dependencies"].as_array().into_iter().flatten();
    let urls = dependencies.filter_map(|dependency| dependency["repository"].as_str());
    urls.filter(|url| !url.is_empty()).map(str::to_owned).collect()
}

/// `helm dependency build` installs the versions in `Chart.lock`, but only from repositories that were added.
fn fetch_dependencies(folder: Folder) -> Vec<Vec<String>> {
    let repositories = repositories(folder);
    let mut commands = Vec::new();
    for (index, url) in repositories.iter().filter(|url| url.starts_with("http")).enumerate() {
        commands.push(["helm", "repo", "add", &format!("repository-{}", index + 1), url].map(String::from).into());
    }
    if !repositories.is_empty() {
        commands.push(["helm", "dependency", "build"].map(String::from).into());
    }
    commands
}
