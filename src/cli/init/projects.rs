//! Finds a repository's projects by their manifests.

use std::fs;
use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use crate::evidence::{OrFail, Reason, Result};
use crate::support::is_unsafe;

const MAX_DEPTH: usize = 3;
/// Manifests in these are other people's, or are not what the repository ships.
const SKIPPED: &[&str] = &[
    "bench",
    "benches",
    "benchmarks",
    "build",
    "dist",
    "doc",
    "docs",
    "example",
    "examples",
    "fixtures",
    "fuzz",
    "node_modules",
    "requirements",
    "samples",
    "target",
    "templates",
    "test",
    "testdata",
    "tests",
    "third_party",
    "vendor",
    "venv",
];
const MANIFESTS: &[(Language, &[&str])] = &[
    (Language::Rust, &["Cargo.toml"]),
    (Language::Node, &["package.json"]),
    (Language::Python, &["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"]),
    (Language::Go, &["go.mod"]),
];

/// A language whose manifests `init` recognises.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Language {
    Rust,
    Node,
    Python,
    Go,
}

/// A folder that holds a manifest.
#[derive(Serialize)]
pub(super) struct Project {
    pub(super) kind: Language,
    /// The path from the repository's root, which is `.`.
    pub(super) folder: String,
    /// The manifest's text.
    #[serde(skip)]
    pub(super) manifest: String,
}

/// Finds the projects below `root`, with outer folders first.
pub(super) fn find(root: &Path) -> Result<Vec<Project>> {
    let mut projects = Vec::new();
    search(root, ".", 0, &mut projects)?;
    Ok(projects)
}

fn search(path: &Path, folder: &str, depth: usize, projects: &mut Vec<Project>) -> Result<()> {
    for (kind, names) in MANIFESTS {
        if let Some(manifest) = names.iter().map(|name| path.join(name)).find(|manifest| manifest.is_file()) {
            let bytes = fs::read(&manifest).or_fail(Reason::IoFailed, format!("cannot read {}", manifest.display()))?;
            let manifest = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
            projects.push(Project { kind: *kind, folder: folder.to_owned(), manifest });
        }
    }
    if depth == MAX_DEPTH {
        return Ok(());
    }
    // A folder that cannot be listed, such as a container's data, holds no project of this user's.
    let folders =
        fs::read_dir(path).into_iter().flatten().flatten().filter(|it| it.file_type().is_ok_and(|it| it.is_dir()));
    let mut names: Vec<String> = folders.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.retain(|name| !name.starts_with('.') && !name.contains(is_unsafe) && !SKIPPED.contains(&name.as_str()));
    // Steps do not see a submodule's files, or those of a virtual environment.
    names.retain(|name| ![".git", "pyvenv.cfg"].iter().any(|mark| path.join(name).join(mark).exists()));
    names.sort();
    names.iter().try_for_each(|name| {
        let inner = if depth == 0 { name.clone() } else { format!("{folder}/{name}") };
        search(&path.join(name), &inner, depth + 1, projects)
    })
}

impl Project {
    pub(super) fn has_file(&self, root: &Path, names: &[&str]) -> bool {
        names.iter().any(|name| root.join(&self.folder).join(name).exists())
    }

    /// The outer project that installs and builds this one.
    pub(super) fn workspace<'a>(&self, root: &Path, all: &'a [Self]) -> Option<&'a Self> {
        let holds_this =
            |outer: &&Self| outer.folder != self.folder && crate::config::is_within(&self.folder, &outer.folder);
        all.iter().filter(holds_this).find(|outer| match (self.kind, outer.kind) {
            (Language::Rust, Language::Rust) => {
                outer.manifest.contains("[workspace") && !self.manifest.contains("[workspace")
            }
            (Language::Node, Language::Node) => {
                !outer.package()["workspaces"].is_null() || outer.has_file(root, &["pnpm-workspace.yaml"])
            }
            _ => false,
        })
    }

    /// Whether `package.json` has a real `test` script. The one that `npm init` writes only fails.
    pub(super) fn has_test_script(&self) -> bool {
        self.package()["scripts"]["test"].as_str().is_some_and(|script| !script.contains("no test specified"))
    }

    /// The name that other manifests would depend on.
    pub(super) fn name(&self) -> Option<String> {
        let after = |key: &str| self.manifest.lines().find_map(|line| line.trim().strip_prefix(key));
        let name = match self.kind {
            Language::Node => return self.package()["name"].as_str().map(str::to_owned),
            Language::Go => after("module ")?,
            Language::Rust | Language::Python => after("name")?.trim_start().strip_prefix('=')?,
        };
        Some(name.trim().trim_matches(['"', '\'', ',']).to_owned())
    }

    /// Whether the manifest mentions a package. Any mention counts as a dependency, since one too many only selects
    /// more, and one too few would skip tests.
    pub(super) fn mentions(&self, name: &str) -> bool {
        if let Value::Object(package) = self.package() {
            return package.iter().any(|(key, listed)| key.ends_with("ependencies") && listed.get(name).is_some());
        }
        let mut words = self.manifest.split(|letter: char| !letter.is_alphanumeric() && !"/.-_".contains(letter));
        words.any(|word| word.trim_end_matches(".workspace") == name)
    }

    fn package(&self) -> Value {
        serde_json::from_str(&self.manifest).unwrap_or_default()
    }
}
