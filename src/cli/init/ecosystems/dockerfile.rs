//! Images that are built from a `Dockerfile`.

use crate::cli::init::projects::Links;
use crate::cli::init::scripts::join_continued_lines;
use crate::cli::init::step::{DraftStep, Section};
use crate::cli::init::tree::Folder;

const FILE: &str = "Dockerfile";

pub(super) fn recognise(folder: Folder) -> Option<Links> {
    folder.has(FILE).then(Links::default)
}

/// Builds in the nearest folder that has everything that the Dockerfile copies.
pub(super) fn steps(folder: Folder) -> Vec<DraftStep> {
    let sources = copied_paths(folder);
    let found = folder.and_parents().find(|context| sources.iter().all(|source| has_source(*context, source)));
    let context = found.unwrap_or(folder);
    let mut build = DraftStep::new(Section::Builds, "image").text("dockerfile", &folder.join(FILE));
    if !context.is_root() {
        build = build.text("context", context.path);
    }
    let build = build.off_if(found.is_none(), "The Dockerfile copies files that are not in the repository.");
    vec![DraftStep { workdir: Some(".".into()), covers: Some(context.path.to_owned()), ..build }]
}

/// Lists the images that the folder's Dockerfile starts from, with the defaults of its `ARG`s filled in.
pub(in crate::cli::init) fn base_images(folder: Folder) -> Vec<String> {
    let defaults = instructions(folder, &["ARG"]).concat();
    let fill_in = |image: String| {
        defaults.iter().filter_map(|default| default.split_once('=')).fold(image, |image, (name, value)| {
            let value = value.trim_matches(['"', '\'']);
            image.replace(&format!("${{{name}}}"), value).replace(&format!("${name}"), value)
        })
    };
    let lines = instructions(folder, &["FROM"]).into_iter();
    lines.filter_map(|words| words.into_iter().find(|word| !word.starts_with("--"))).map(fill_in).collect()
}

/// Returns the words of each instruction that has one of these names.
fn instructions(folder: Folder, names: &[&str]) -> Vec<Vec<String>> {
    let text = join_continued_lines(&folder.text(FILE));
    let words_of = |line: &str| {
        let (name, rest) = line.trim().split_once(char::is_whitespace)?;
        names.iter().find(|wanted| wanted.eq_ignore_ascii_case(name))?;
        let (plain, json) = rest.split_at(rest.find("[\"").unwrap_or(rest.len()));
        let listed: Vec<String> = serde_json::from_str(json).unwrap_or_default();
        Some(plain.split_whitespace().map(str::to_owned).chain(listed).collect())
    };
    text.lines().filter_map(words_of).collect()
}

/// Lists the paths that must be in the context. A pattern, variable, address or here-document shows nothing about it.
fn copied_paths(folder: Folder) -> Vec<String> {
    let mut paths = Vec::new();
    for mut words in instructions(folder, &["COPY", "ADD"]) {
        if !words.iter().any(|word| word.starts_with("--from")) {
            let _destination = words.pop();
            words.retain(|word| !word.starts_with("--") && !word.contains(['*', '?', '[', '$', ':', '<']));
            paths.extend(words);
        }
    }
    paths
}

fn has_source(context: Folder, source: &str) -> bool {
    let root = context.root();
    context
        .resolve(source.trim_matches('"'))
        .is_some_and(|path| path == "." || root.has(&path) || root.has_folder(&path))
}
