//! The text of a first configuration. It turns on only the gates that the repository already means to pass.

use std::path::Path;

use super::components::Components;
use super::ecosystems;
use super::names::Names;
use super::projects::Projects;
use super::setup::Setup;
use super::step::{DraftStep, Section};
use super::tree::{Folder, Tree};
use super::yaml::{list, scalar};
use crate::config::LedgerLocation;

const PLAIN_IMAGE: &str = "debian:stable-slim";

/// Drafts the configuration. With `host` its steps run on the runner, and otherwise in containers.
pub(super) fn configuration(
    root: &Path,
    tree: &Tree,
    projects: &Projects,
    host: bool,
    setup: &Setup,
    approval: &str,
) -> String {
    let mut lines = vec![
        "# What release-sentinel checks and deploys. It reads this file from the default branch.".to_owned(),
        "# `release-sentinel validate` checks it.\nversion: 1\n".to_owned(),
        format!("# Changes to these paths alone need no release.\nignore: {}\n", list(notes_in(tree.root()))),
    ];
    let components = Components::of(&projects.all);
    let component_lines = components.lines();
    if !component_lines.is_empty() {
        lines.push("# A change selects its component and those that need it. Any other path selects all.".into());
        lines.push(format!("components:\n{}\n", component_lines.join("\n")));
    }

    let mut writer = StepWriter { components: &components, host, names: Names::default() };
    let (mut gates, mut builds) = (Vec::new(), Vec::new());
    for project in &projects.all {
        for step in ecosystems::steps(project.kind, project.folder, projects) {
            let section = if step.section == Section::Gates { &mut gates } else { &mut builds };
            section.extend(writer.lines(project.folder.path, step));
        }
    }
    let image = if host { String::new() } else { format!("image: \"{PLAIN_IMAGE}\", ") };
    if gates.is_empty() {
        gates.push(format!("  # tests: {{{image}argv: [./run-tests]}}"));
    }
    if builds.is_empty() {
        builds.push(format!("  # app: {{{image}argv: [./build], outputs: [dist]}}"));
    }
    lines.push(format!("gates:\n{}\n\nbuilds:\n{}", gates.join("\n"), builds.join("\n")));

    lines.push(environment(setup, approval, &image));
    if root.join(LedgerLocation::default().path).exists() {
        lines.push(
            "\n# The record of releases needs a folder name that your repository does not use, and `ledger` is taken."
                .into(),
        );
        lines.push("ledger: {path: release-ledger}".into());
    }
    lines.join("\n") + "\n"
}

/// Lists the root's Markdown files that are about the project and are not deployed, such as `README.md`.
fn notes_in(root: Folder<'_>) -> Vec<&str> {
    // Jekyll and docsify publish these files too.
    if root.has_any(&["_config.yml", ".nojekyll", "index.html", "index.md"]) {
        return Vec::new();
    }
    let is_in_capitals = |stem: &str| stem.chars().all(|letter| letter.is_ascii_uppercase() || "-_".contains(letter));
    let notes = root.own_files().filter(|name| name.strip_suffix(".md").is_some_and(is_in_capitals));
    // A page or a program can include such a file, as a site does with its changelog.
    notes.filter(|name| !root.is_included_elsewhere(name)).collect()
}

/// Drafts the first environment. `image` is the key that its steps start with, if they run in a container.
fn environment(setup: &Setup, approval: &str, image: &str) -> String {
    let name = setup.environment();
    let (host_name, previews) = if setup.previews {
        let keys = format!(
            "
    per_pull_request: true
    teardown:
      # This step removes nothing. Replace it with your own, which must also pass if the preview is gone already.
      - {{name: Placeholder, {image}argv: [echo, No teardown is configured for, $(SENTINEL_PR)]}}"
        );
        ("pr-$(SENTINEL_PR)", keys)
    } else {
        (name, String::new())
    };
    format!(
        "
environments:
  {name}:
    {approval}
    deploy:
      # This step deploys nothing. Replace it with your own, such as:
      # - {{{image}argv: [./deploy, $(SENTINEL_COMMIT)], secrets: [DEPLOY_TOKEN]}}
      - {{name: Placeholder, {image}argv: [echo, No deploy is configured for, $(SENTINEL_COMMIT)]}}{previews}
    # url: https://{host_name}.example.com
    # verify:
    #   identity: [{{url: $(SENTINEL_URL)/version}}]
    #   health: [{{url: $(SENTINEL_URL)/healthz}}]"
    )
}

/// Writes gates and builds, each under a name of its own.
struct StepWriter<'a> {
    components: &'a Components<'a>,
    host: bool,
    names: Names,
}

impl StepWriter<'_> {
    /// Returns the entry for a step of the project in `folder`.
    fn lines(&mut self, folder: &str, step: DraftStep) -> Vec<String> {
        let component = self.components.name_of(folder).unwrap_or_default();
        let name = self.names.take(&format!("{component}-{}", step.name));

        let mut keys = Vec::from_iter(step.uses.map(|uses| format!("uses: {uses}")));
        if let Some(image) = step.image.filter(|_| !self.host) {
            keys.push(format!("image: {}", scalar(&image)));
        }
        let workdir = step.workdir.as_deref().unwrap_or(folder);
        if workdir != "." {
            keys.push(format!("workdir: {}", scalar(workdir)));
        }
        let served = self.components.served_from(step.covers.as_deref().unwrap_or(folder));
        if !served.is_empty() {
            keys.push(format!("components: {}", list(served)));
        }
        keys.extend(step.keys);

        let off = if step.is_off { "# " } else { "" };
        let mut lines = Vec::from_iter(step.note.map(|note| format!("  # {note}")));
        lines.push(format!("  {off}{}:", scalar(&name)));
        lines.extend(keys.iter().map(|key| format!("  {off}  {key}")));
        lines
    }
}
