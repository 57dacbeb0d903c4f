//! Hugo sites.

use serde_json::Value;

use super::node_manager::{MANIFEST, Manager, Tool};
use crate::cli::init::projects::{Manifest, Projects};
use crate::cli::init::step::{DraftStep, Section};
use crate::cli::init::tree::Folder;
use crate::cli::init::versions::{Toolchain, leading_version};

const HUGO: Toolchain = Toolchain { files: &[".hvm"], names: &["hugo", "hugo-extended"] };
/// Hugo's own image, which also has Go, Node, git and Dart Sass.
const IMAGE: &str = "ghcr.io/gohugoio/hugo";
/// The first version that the image has a tag for.
const FIRST_IMAGE: [u32; 2] = [0, 136];

/// Other programs have a `config.toml` too, so that name counts only with Hugo's `baseURL` in it.
pub(super) fn recognise(folder: Folder) -> Option<Manifest> {
    let has_pages = ["content", "layouts", "archetypes"].iter().any(|name| folder.has_folder(name));
    let file = has_pages.then(|| settings_file(folder))??;
    (file.contains("hugo.") || !setting(folder, "baseURL").is_null()).then(Manifest::default)
}

pub(super) fn steps(folder: Folder, projects: &Projects) -> Vec<DraftStep> {
    let mut setup = Vec::new();
    if folder.has(MANIFEST) {
        // The image has no Bun.
        let manager = Manager::of(folder);
        setup.push(if manager.tool == Tool::Bun { vec!["npm".into(), "install".into()] } else { manager.install() });
    }
    if folder.has("go.mod") {
        // Listing the modules downloads them, at the versions in `go.mod`.
        setup.push(["hugo", "mod", "graph"].map(String::from).into());
    }
    let argv: &[&str] = if projects.scripts_mention(folder, &["--minify"]) { &["hugo", "--minify"] } else { &["hugo"] };
    let output = setting(folder, "publishDir");
    let output = output.as_str().unwrap_or("public");
    let downloads = folder.files_starting("layouts/").any(|file| folder.text(file).contains("GetRemote"));
    let build = DraftStep::new(Section::Builds, "site")
        .image(&format!("{IMAGE}:{}", tag(folder, projects)))
        .setup(&setup)
        .argv(argv)
        .list("outputs", &[output])
        .flag("git", setting(folder, "enableGitInfo") == true)
        .flag("network", downloads)
        .off_if(crate::config::inside_path("outputs", output).is_err(), "The output must be inside the site's folder.");
    vec![build]
}

fn settings_file(folder: Folder) -> Option<String> {
    let stems = ["hugo", "config/_default/hugo", "config", "config/_default/config"];
    let mut files =
        stems.iter().flat_map(|stem| ["toml", "yaml", "yml", "json"].map(|ending| format!("{stem}.{ending}")));
    files.find(|file| folder.has(file))
}

/// Returns a setting, whose name Hugo reads in any letter case.
fn setting(folder: Folder, name: &str) -> Value {
    let settings = settings_file(folder).map(|file| folder.data(&file)).unwrap_or_default();
    let found = settings.as_object().into_iter().flatten().find(|(key, _)| key.eq_ignore_ascii_case(name));
    found.map(|(_, value)| value.clone()).unwrap_or_default()
}

/// Returns the image's tag for the version that the site is built with today, in a workflow or on Netlify.
fn tag(folder: Folder, projects: &Projects) -> String {
    let in_line = |line: &str| {
        let value = ["HUGO_VERSION", "hugo-version"].iter().find_map(|key| line.strip_prefix(key))?;
        leading_version(value.trim_start_matches([' ', ':', '=', '"', '\'']))
    };
    let in_scripts = || projects.scripts(folder).flat_map(|scripts| scripts.lines()).find_map(in_line);
    let has_image = |version: &String| {
        let numbers = Vec::from_iter(version.split('.').filter_map(|number| number.parse::<u32>().ok()));
        numbers.len() == 3 && numbers[..2] >= FIRST_IMAGE[..]
    };
    let version = HUGO.pinned(folder).or_else(in_scripts).filter(has_image);
    version.map_or("latest".into(), |version| format!("v{version}"))
}
