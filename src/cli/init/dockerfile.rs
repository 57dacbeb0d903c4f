//! What a folder's `Dockerfile` starts from, and what it takes from its context.

use std::collections::HashMap;

use super::scripts::join_continued_lines;
use super::tree::Folder;

pub(super) const FILE: &str = "Dockerfile";

/// Lists the images that the folder's Dockerfile starts from, with the defaults of its `ARG`s filled in.
pub(super) fn base_images(folder: Folder) -> Vec<String> {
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
pub(super) fn context_paths(folder: Folder) -> Vec<String> {
    let mut paths = Vec::new();
    for mut words in instructions(folder, &["COPY", "ADD"]) {
        if !words.iter().any(|word| word.starts_with("--from")) {
            let _destination = words.pop();
            paths.extend(words.into_iter().filter(|word| !word.starts_with("--")));
        }
    }
    paths.extend(instructions(folder, &["RUN"]).concat().iter().filter_map(|word| mounted_path(word)));
    paths.retain(|path| !path.contains(['*', '?', '[', '$', ':', '<']));
    paths
}

/// Returns the path that an option such as `--mount=type=bind,source=uv.lock,target=uv.lock` takes from the context.
fn mounted_path(option: &str) -> Option<String> {
    let fields = option.strip_prefix("--mount=")?.split(',').filter_map(|field| field.split_once('='));
    let fields: HashMap<&str, &str> = fields.collect();
    let is_from_context = fields.get("type").is_none_or(|kind| *kind == "bind") && !fields.contains_key("from");
    fields.get("source").or(fields.get("src")).filter(|_| is_from_context).map(|path| (*path).to_owned())
}
