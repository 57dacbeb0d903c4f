//! Finds a repository's projects by their manifests.

use std::collections::{BTreeSet, HashMap};

use serde::{Serialize, Serializer};

use super::scripts::Scripts;
use super::tree::{Folder, Tree};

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
    "exampleSite",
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
    "themes",
    "third_party",
    "vendor",
    "venv",
];

/// A kind of project.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ecosystem {
    Rust,
    Node,
    Python,
    Go,
    Hugo,
    Helm,
    Terraform,
    Dockerfile,
}

impl Ecosystem {
    const ALL: [Self; 8] =
        [Self::Rust, Self::Node, Self::Python, Self::Go, Self::Hugo, Self::Helm, Self::Terraform, Self::Dockerfile];
}

/// What a project's manifest says that matters to the repository's other projects.
#[derive(Default)]
pub(super) struct Manifest {
    /// The name that other manifests of its ecosystem would depend on.
    pub(super) name: Option<String>,
    /// The names that it may depend on. One too many only selects more, and one too few would skip tests.
    pub(super) names_used: BTreeSet<String>,
    /// The folders that it depends on, from the repository's root.
    pub(super) folders_used: Vec<String>,
    /// Whether its tests drive a browser, and with them those of a workspace that runs them.
    pub(super) has_browser_tests: bool,
}

/// A folder that holds a manifest.
#[derive(Serialize)]
pub(super) struct Project<'a> {
    pub(super) kind: Ecosystem,
    #[serde(serialize_with = "as_path")]
    pub(super) folder: Folder<'a>,
    #[serde(skip)]
    pub(super) manifest: Manifest,
}

/// A repository's projects, with outer folders first, and the scripts that it runs on them.
pub(super) struct Projects<'a> {
    pub(super) all: Vec<Project<'a>>,
    /// The scripts of the root and of each project's folder, by path.
    scripts: HashMap<&'a str, Scripts>,
}

impl<'a> Projects<'a> {
    pub(super) fn find(tree: &'a Tree, recognise: fn(Ecosystem, Folder) -> Option<Manifest>) -> Self {
        let mut all = Vec::new();
        for folder in tree.folders().filter(|folder| may_hold_a_project(*folder)) {
            for kind in Ecosystem::ALL {
                all.extend(recognise(kind, folder).map(|manifest| Project { kind, folder, manifest }));
            }
        }
        let mut scripts = HashMap::new();
        for folder in all.iter().map(|project| project.folder).chain([tree.root()]) {
            scripts.entry(folder.path).or_insert_with(|| Scripts::of(folder));
        }
        Self { all, scripts }
    }

    /// Lists the projects of one ecosystem in the folders below `folder`.
    pub(super) fn inside(&self, folder: Folder, kind: Ecosystem) -> impl Iterator<Item = &Project<'a>> {
        let prefix = folder.join("");
        let inner = self.all.iter().filter(move |project| project.kind == kind && !project.folder.is_root());
        inner.filter(move |project| project.folder.path.starts_with(&prefix))
    }

    /// Lists the scripts of a folder and of those around it, from the inside out.
    pub(super) fn scripts(&self, folder: Folder) -> impl Iterator<Item = &Scripts> {
        let found = Vec::from_iter(folder.and_parents().filter_map(|folder| self.scripts.get(folder.path)));
        found.into_iter()
    }

    /// Tells whether a script of the folder, or of one around it, holds any of the texts.
    pub(super) fn scripts_mention(&self, folder: Folder, texts: &[&str]) -> bool {
        self.scripts(folder).any(|scripts| texts.iter().any(|text| scripts.mention(text)))
    }

    /// Returns the folder's own scripts. The commands of outer ones may name paths that mean something else here.
    pub(super) fn own_scripts(&self, folder: Folder) -> Option<&Scripts> {
        self.scripts.get(folder.path)
    }
}

fn may_hold_a_project(folder: Folder) -> bool {
    let names = || folder.path.split('/');
    let is_skipped = |name: &str| name.starts_with('.') || SKIPPED.contains(&name);
    let is_in_virtual_environment = || folder.and_parents().any(|outer| outer.has("pyvenv.cfg"));
    folder.is_root() || names().count() <= MAX_DEPTH && !names().any(is_skipped) && !is_in_virtual_environment()
}

/// Splits a manifest into the words that could be packages' names.
pub(super) fn words(manifest: &str) -> impl Iterator<Item = &str> {
    manifest.split(|letter: char| !letter.is_alphanumeric() && !"/.-_".contains(letter))
}

fn as_path<S: Serializer>(folder: &Folder, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(folder.path)
}
