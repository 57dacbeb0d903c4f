//! The source's shape.

mod circles;

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::project_path;

const LAYERS: [&str; 12] = [
    "support", "config", "evidence", "repo", "step", "ledger", "github", "stages", "report", "release", "agent", "cli",
];

pub(crate) fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

fn sources(folder: &str) -> impl Iterator<Item = (PathBuf, String)> {
    let files = files_below(&project_path(folder))
        .into_iter()
        .filter(|file| file.extension().is_some_and(|ending| ending == "rs"));
    files.map(|file| (file.clone(), fs::read_to_string(file).unwrap()))
}

/// Whether the file holds only unit tests, which may use any layer.
fn is_test(file: &Path) -> bool {
    let in_project = file.strip_prefix(project_path("")).unwrap();
    in_project.with_extension("").iter().any(|part| part == "tests")
}

#[test]
fn each_layer_imports_only_from_those_before_it() {
    let declared = fs::read_to_string(project_path("src/lib.rs")).unwrap();
    assert_eq!(
        Vec::from_iter(
            declared.lines().filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'))
        ),
        [&LAYERS[..], &["testing", "tests"]].concat()
    );
    let (from_root, group) =
        (Regex::new(r"crate::(\w+|\{[^;]*;)").unwrap(), Regex::new(r"(?:^|[{,])\s*(\w+)").unwrap());
    for (rank, layer) in LAYERS.iter().enumerate() {
        for (file, source) in sources(&format!("src/{layer}")).filter(|(file, _)| !is_test(file)) {
            for import in from_root.captures_iter(&source) {
                let later = group.captures_iter(&import[1]).find(|name| LAYERS[rank + 1..].contains(&&name[1]));
                assert!(later.is_none(), "{} imports {}", file.display(), &import[0]);
            }
        }
    }
}

#[test]
fn yaml_is_read_in_one_place() {
    let readers: Vec<_> =
        sources("src").filter(|(_, source)| source.contains("serde_yaml")).map(|(file, _)| file).collect();
    assert_eq!(readers, [project_path("src/config/yaml.rs")]);
}
