//! The repositories that are measured: generated ones, and a clone of a real one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::Bench;
use super::measure::{Import, ask_git};
use crate::ENVIRONMENT;

const FILE_BYTES: usize = 1024;
const FILES_PER_FOLDER: usize = 50;
const WORDS: [&str; 16] = [
    "let", "value", "self", "return", "match", "index", "error", "name", "for", "path", "if", "count", "else", "text",
    "item", "result",
];

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) files: usize,
    pub(super) changed: usize,
    pub(super) components: usize,
    /// The changed files are spread evenly over this many of the components.
    pub(super) touched: usize,
}

impl Shape {
    pub(super) fn times_ten(self) -> Self {
        let Self { files, changed, components, touched } = self;
        Self { files: files * 10, changed: changed * 10, components: components * 10, touched: touched * 10 }
    }

    /// Each changed file, with its text in this version.
    pub(super) fn change(self, version: usize) -> impl Iterator<Item = (String, String)> {
        let reach = self.files / self.components * self.touched;
        let files = (0..self.changed).map(move |nth| nth * reach / self.changed);
        files.map(move |file| (self.path(file), text(file, version)))
    }

    fn path(self, file: usize) -> String {
        let per_component = self.files / self.components;
        format!("c{}/d{}/f{file}.rs", file / per_component, file % per_component / FILES_PER_FOLDER)
    }
}

/// Lines of words that differ from file to file. Versions differ in one line.
fn text(file: usize, version: usize) -> String {
    let mut text = String::with_capacity(2 * FILE_BYTES);
    let mut state = file as u64;
    for line in 0.. {
        if text.len() >= FILE_BYTES {
            break;
        } else if line == 10 {
            text += &format!("// file {file}, version {version}\n");
        }
        for end in "       \n".chars() {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            text += WORDS[(state >> 60) as usize];
            text.push(end);
        }
    }
    text
}

/// A clone whose HEAD is a change to `base`.
pub(super) struct Project {
    pub(super) name: &'static str,
    pub(super) dir: PathBuf,
    pub(super) base: String,
    /// Each component's paths.
    pub(super) components: BTreeMap<String, Vec<String>>,
    /// The right answers. Both paths of a rename count.
    pub(super) changed: BTreeSet<String>,
    pub(super) touched: BTreeSet<String>,
}

impl Project {
    pub(super) fn generate(bench: &Bench, name: &'static str, shape: Shape) -> Result<Self> {
        let Shape { files, changed, components, touched } = shape;
        let dir = bench.generated(&format!("project-{files}-{changed}-{components}-{touched}"), |dir| {
            ask_git(dir, &["init", "--quiet", "--template=", "--initial-branch=change"])?;
            Import::run(dir, |import| {
                import.commit("main", None)?;
                (0..files).try_for_each(|file| import.file(&shape.path(file), &text(file, 0)))?;
                import.commit("change", Some("refs/heads/main"))?;
                shape.change(1).try_for_each(|(path, text)| import.file(&path, &text))
            })
        })?;
        let components = (0..components).map(|nth| (format!("c{nth}"), vec![format!("c{nth}/**")])).collect();
        let touched = (0..touched).map(|nth| format!("c{nth}")).collect();
        let changed = shape.change(1).map(|(path, _)| path).collect();
        Ok(Self { name, base: ask_git(&dir, &["rev-parse", "main"])?, dir, components, changed, touched })
    }

    /// Each folder at the top is a component, and the files there are one more.
    pub(super) fn real(bench: &Bench, source: &Path) -> Result<Self> {
        let dir = bench.scratch.join("real");
        let base = ask_git(source, &["rev-parse", "--verify", &format!("{}^{{commit}}", bench.options.real_base)])?;
        if !dir.exists() {
            ask_git(source, &["clone", "--quiet", "--shared", "--no-checkout", ".", &dir.to_string_lossy()])?;
        }
        let listed = |arguments: &[&str]| -> Result<BTreeSet<String>> {
            Ok(ask_git(&dir, arguments)?.split_terminator('\0').map(String::from).collect())
        };
        let changed = listed(&["diff", "--name-only", "--no-renames", "-z", &format!("{base}...HEAD")])?;
        ensure!(!changed.is_empty(), "nothing changed since --real-base");
        let files = listed(&["ls-tree", "-r", "--name-only", "-z", "HEAD"])?;
        let top = |path: &String| path.split_once('/').map_or("*".into(), |(folder, _)| format!("{folder}/**"));
        let tops: BTreeSet<String> = files.iter().chain(&changed).map(top).collect();
        let names: BTreeMap<String, String> = tops.into_iter().zip((0..).map(|nth| format!("c{nth}"))).collect();
        let touched = changed.iter().map(|path| names[&top(path)].clone()).collect();
        let components = names.into_iter().map(|(paths, name)| (name, vec![paths])).collect();
        Ok(Self { name: "real", dir, base, components, changed, touched })
    }

    /// A configuration with these gates. JSON is YAML.
    pub(super) fn config(&self, gates: impl IntoIterator<Item = Value>) -> Value {
        let components = self.components.iter().map(|(name, paths)| (name.clone(), json!({"paths": paths})));
        let gates = gates.into_iter().enumerate().map(|(nth, gate)| (format!("g{nth}"), gate));
        json!({
            "version": 1,
            "components": Value::from_iter(components),
            "gates": Value::from_iter(gates),
            "environments": {ENVIRONMENT: {"deploy": [{"argv": ["true"]}]}},
        })
    }

    /// Holds a scope, as the product prints it, to the right answers.
    pub(super) fn check_scope(&self, scope: &Value) -> Result<()> {
        let list = |name: &str| scope[name].as_array().into_iter().flatten();
        let paths = list("files").flat_map(|file| [&file["path"], &file["old_path"]]).filter_map(Value::as_str);
        ensure!(BTreeSet::from_iter(paths).into_iter().eq(&self.changed), "the changed files are wrong");
        self.check_touched(list("components").filter_map(Value::as_str))
    }

    pub(super) fn check_touched<'a>(&self, found: impl Iterator<Item = &'a str>) -> Result<()> {
        let found = BTreeSet::from_iter(found);
        ensure!(found.iter().eq(&self.touched), "expected the components {:?}, but got {found:?}", self.touched);
        Ok(())
    }
}
