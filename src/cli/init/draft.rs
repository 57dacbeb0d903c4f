//! The text of a first configuration. It turns on only the gates that the repository already means to pass.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;

use super::projects::{Language, Project};
use super::workflow::ENVIRONMENT;
use super::yaml::scalar;
use crate::config::LedgerLocation;

const PLAIN_IMAGE: &str = "debian:stable-slim";

/// A component of the drafted configuration.
struct DraftComponent {
    name: String,
    /// The positions of the components that this one needs.
    needs: Vec<usize>,
}

/// A built-in gate of the drafted configuration. One that is not on is written as a comment.
struct DraftGate<'a> {
    uses: &'static str,
    workdir: &'a str,
    /// Keys that override the definition's.
    overrides: Vec<String>,
    is_on: bool,
}

/// Drafts the configuration. With `host` its steps run on the runner, and otherwise in containers.
pub(super) fn configuration(root: &Path, projects: &[Project], host: bool) -> String {
    let mut lines = vec![
        "# What release-sentinel checks and deploys. It reads this file from the default branch.".to_owned(),
        "# `release-sentinel validate` checks it.\nversion: 1\n".to_owned(),
        "# Changes to these paths alone need no release.\nignore: [\"*.md\"]\n".to_owned(),
    ];
    let components = components(projects);
    if !components.is_empty() {
        lines.push(
            "# A change selects its component and those that need it. Any other path selects all.\ncomponents:".into(),
        );
        for (folder, DraftComponent { name, needs }) in &components {
            let needs = Vec::from_iter(needs.iter().map(|index| scalar(&components[*index].name)));
            let needs = if needs.is_empty() { String::new() } else { format!(", needs: [{}]", needs.join(", ")) };
            let paths = scalar(&format!("{}/**", globset::escape(folder)));
            lines.push(format!("  {}: {{paths: [{paths}]{needs}}}", scalar(name)));
        }
        lines.push(String::new());
    }
    lines.push("gates:".into());
    let mut names = HashSet::new();
    for project in projects {
        for gate in gates(root, project, projects) {
            let component = components.get(project.folder.as_str()).map(|component| &component.name);
            let name = unique(&component.map_or(gate.uses.into(), |name| format!("{name}-{}", gate.uses)), &mut names);
            // An outer project's tests may cover the projects inside it.
            let inside = components.iter().filter(|(folder, _)| Path::new(folder).starts_with(&project.folder));
            let inside = Vec::from_iter(inside.map(|(_, component)| scalar(&component.name)));
            let mut keys = vec![format!("uses: {}", gate.uses)];
            if !host {
                keys.push(format!("image: {}", scalar(&image(root, project))));
            }
            if gate.workdir != "." {
                keys.push(format!("workdir: {}", scalar(gate.workdir)));
            }
            if component.is_some() {
                keys.push(format!("components: [{}]", inside.join(", ")));
            }
            keys.extend(gate.overrides);
            let off = if gate.is_on { "" } else { "# " };
            lines.push(format!("  {off}{name}:"));
            lines.extend(keys.iter().map(|key| format!("  {off}  {key}")));
        }
    }
    let image = if host { String::new() } else { format!("image: \"{PLAIN_IMAGE}\", ") };
    if names.is_empty() {
        lines.push(format!("  # tests: {{{image}argv: [./run-tests]}}"));
    }
    lines.push(format!(
        "
# builds:
#   app: {{{image}argv: [./build], outputs: [dist]}}

environments:
  {ENVIRONMENT}:
    # approval: {{allow_self: true}} # if you work alone
    deploy:
      # This step deploys nothing. Replace it with your own, such as:
      # - {{{image}argv: [./deploy, $(SENTINEL_COMMIT)], secrets: [DEPLOY_TOKEN]}}
      - {{name: Placeholder, {image}argv: [echo, No deploy is configured for, $(SENTINEL_COMMIT)]}}
    # url: https://{ENVIRONMENT}.example.com
    # verify:
    #   identity: [{{url: $(SENTINEL_URL)/version}}]
    #   health: [{{url: $(SENTINEL_URL)/healthz}}]"
    ));
    if root.join(LedgerLocation::default().path).exists() {
        lines.push("\n# A change to the ledger's folder is blocked, and `ledger` is one of yours.\nledger: {path: release-ledger}".into());
    }
    lines.join("\n") + "\n"
}

/// Returns the components by their folders. A repository with one project needs none.
fn components(projects: &[Project]) -> IndexMap<&str, DraftComponent> {
    let mut components = IndexMap::new();
    let mut names = HashSet::new();
    let inner = || projects.iter().filter(|project| project.folder != "." && projects.len() > 1);
    for project in inner() {
        let last = project.folder.rsplit('/').next().unwrap_or_default();
        components
            .entry(project.folder.as_str())
            .or_insert_with(|| DraftComponent { name: unique(last, &mut names), needs: Vec::new() });
    }
    for needed in inner() {
        let Some(name) = needed.name() else { continue };
        for user in
            inner().filter(|user| user.kind == needed.kind && user.manifest.contains(&name) && user.mentions(&name))
        {
            if let [Some(from), Some(to)] =
                [user, needed].map(|project| components.get_index_of(project.folder.as_str()))
                && !reaches(&components, to, from, &mut HashSet::new())
                && !components[from].needs.contains(&to)
            {
                components[from].needs.push(to);
            }
        }
    }
    components
}

/// Whether `from` needs `to`, directly or not. Packages may depend on each other for their tests, but components cannot.
fn reaches(components: &IndexMap<&str, DraftComponent>, from: usize, to: usize, seen: &mut HashSet<usize>) -> bool {
    from == to || seen.insert(from) && components[from].needs.iter().any(|next| reaches(components, *next, to, seen))
}

fn gates<'a>(root: &Path, project: &'a Project, all: &'a [Project]) -> Vec<DraftGate<'a>> {
    let gate = |uses, is_on| DraftGate { uses, workdir: &project.folder, overrides: Vec::new(), is_on };
    let has = |names: &[&str]| project.has_file(root, names);
    let workspace = project.workspace(root, all);
    match project.kind {
        Language::Rust if workspace.is_some() => Vec::new(),
        Language::Rust => vec![
            gate("cargo-test", true),
            gate("cargo-fmt", has(&["rustfmt.toml", ".rustfmt.toml"])),
            gate("cargo-clippy", has(&["clippy.toml", ".clippy.toml"]) || project.manifest.contains("lints.clippy")),
        ],
        Language::Python => {
            vec![
                gate("pytest", true),
                gate("ruff", has(&["ruff.toml", ".ruff.toml"]) || project.manifest.contains("[tool.ruff")),
            ]
        }
        Language::Go => vec![gate("go-test", true), gate("go-vet", true)],
        Language::Node if !project.has_test_script() || workspace.is_some_and(Project::has_test_script) => Vec::new(),
        Language::Node => {
            let installer = workspace.unwrap_or(project);
            let member = project.folder.strip_prefix(&format!("{}/", installer.folder)).unwrap_or(&project.folder);
            let overrides = node_commands(root, installer, workspace.map(|_| member));
            vec![DraftGate { workdir: &installer.folder, overrides, ..gate("npm-test", true) }]
        }
    }
}

fn node_commands(root: &Path, installer: &Project, member: Option<&str>) -> Vec<String> {
    let managers =
        [(["pnpm-lock.yaml", "pnpm-workspace.yaml"], "pnpm", "--dir"), (["yarn.lock", ".yarnrc.yml"], "yarn", "--cwd")];
    let only = |option: &str| {
        member.map(|folder| format!("{option}, {}, ", scalar(&format!("./{folder}")))).unwrap_or_default()
    };
    match managers.into_iter().find(|(files, ..)| installer.has_file(root, files)) {
        Some((_, manager, option)) => vec![
            format!("setup: [[corepack, {manager}, install]]"),
            format!("argv: [corepack, {manager}, {}test]", only(option)),
        ],
        None if member.is_some() => vec![format!("argv: [npm, {}test]", only("--workspace"))],
        None => Vec::new(),
    }
}

/// The official image, at the version that the project pins if it does.
fn image(root: &Path, project: &Project) -> String {
    let (name, default, files): (_, _, &[&str]) = match project.kind {
        Language::Rust => ("rust", "1", &[]),
        Language::Node => ("node", "24", &[".nvmrc", ".node-version"]),
        Language::Python => ("python", "3.13", &[".python-version"]),
        Language::Go => ("golang", "1", &[]),
    };
    let paths = [project.folder.as_str(), "."]
        .into_iter()
        .flat_map(|folder| files.iter().map(move |file| root.join(folder).join(file)));
    let mut pinned =
        paths.filter_map(|path| Some(std::fs::read_to_string(path).ok()?.trim().trim_start_matches('v').to_owned()));
    let pinned = pinned.find(|version| version.split('.').all(|number| number.parse::<u32>().is_ok()));
    format!("{name}:{}", pinned.as_deref().unwrap_or(default))
}

/// A valid name that is close to `wanted` and not yet taken.
fn unique(wanted: &str, taken: &mut HashSet<String>) -> String {
    let words = wanted.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut stem = words.collect::<Vec<_>>().join("-");
    stem.truncate(48);
    let stem = if stem.is_empty() { "part" } else { &stem };
    let mut names = std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}-{number}")));
    names.find(|name| taken.insert(name.clone())).unwrap_or_default()
}
