//! The files of the working tree that git does not ignore, and their contents.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use serde_json::Value;

use crate::config::read_yaml;
use crate::evidence::Result;
use crate::repo::Git;
use crate::support::{inert, is_unsafe};

/// The settings of tools and packages, which name files without putting them into a build.
const SETTINGS: &[&str] = &[".*", "*.toml", "*.cfg", "*.json", "*.gemspec"];
const PROSE: &[&str] = &["*.md", "*.rst", "*.txt"];

/// A repository's files. Those of its submodules are left out, since they are other projects.
pub(super) struct Tree {
    root: PathBuf,
    files: BTreeSet<String>,
    /// The files that could not be read or parsed so far, each with the cause.
    unreadable: RefCell<BTreeMap<String, String>>,
}

/// A folder of a [`Tree`]. Every name that it takes or gives is a path from that folder.
#[derive(Clone, Copy)]
pub(super) struct Folder<'a> {
    tree: &'a Tree,
    /// The path from the repository's root, which is `.`.
    pub(super) path: &'a str,
}

impl Tree {
    pub(super) fn list(root: &Path) -> Result<Self> {
        let listed = Git::at(root).args(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).output()?;
        let names = listed.split(|byte| *byte == 0).filter_map(|name| str::from_utf8(name).ok());
        let files = names.filter(|name| !name.is_empty() && !name.contains(is_unsafe)).map(str::to_owned).collect();
        Ok(Self { root: root.to_owned(), files, unreadable: RefCell::default() })
    }

    pub(super) fn root(&self) -> Folder<'_> {
        Folder { tree: self, path: "." }
    }

    /// Returns every folder that holds a file at any depth, with each folder before those inside it.
    pub(super) fn folders(&self) -> impl Iterator<Item = Folder<'_>> {
        let parents = self.files.iter().flat_map(|file| file.match_indices('/').map(|(end, _)| &file[..end]));
        let paths: BTreeSet<&str> = parents.collect();
        std::iter::once(".").chain(paths).map(|path| Folder { tree: self, path })
    }

    pub(super) fn unreadable(&self) -> BTreeMap<String, String> {
        self.unreadable.borrow().clone()
    }
}

impl<'a> Folder<'a> {
    pub(super) fn is_root(self) -> bool {
        self.path == "."
    }

    pub(super) fn root(self) -> Self {
        self.tree.root()
    }

    /// Returns this folder and those around it, from the inside out.
    pub(super) fn and_parents(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |folder| {
            let path = folder.path.rsplit_once('/').map_or(".", |(parent, _)| parent);
            (!folder.is_root()).then_some(Self { tree: folder.tree, path })
        })
    }

    /// Returns the path from the repository's root.
    pub(super) fn join(self, name: &str) -> String {
        if self.is_root() { name.to_owned() } else { format!("{}/{name}", self.path) }
    }

    /// Returns the path from the repository's root of a relative path, which may hold `..`.
    pub(super) fn resolve(self, relative: &str) -> Option<String> {
        let mut parts = Vec::new();
        for part in self.path.split('/').chain(relative.split('/')) {
            match part {
                "" | "." => {}
                ".." => _ = parts.pop()?,
                name => parts.push(name),
            }
        }
        Some(if parts.is_empty() { ".".into() } else { parts.join("/") })
    }

    /// Lists the files at any depth whose names start with `prefix`.
    pub(super) fn files_starting(self, prefix: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let folder_length = self.join("").len();
        let start = self.join(prefix);
        let following = self.tree.files.range(start.clone()..);
        following.take_while(move |file| file.starts_with(&start)).map(move |file| &file[folder_length..])
    }

    /// Lists the files at any depth.
    pub(super) fn all_files(self) -> impl Iterator<Item = &'a str> {
        self.files_starting("")
    }

    /// Lists the files that are in no subfolder.
    pub(super) fn own_files(self) -> impl Iterator<Item = &'a str> {
        self.all_files().filter(|name| !name.contains('/'))
    }

    pub(super) fn has(self, name: &str) -> bool {
        self.tree.files.contains(&self.join(name))
    }

    pub(super) fn has_any(self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    pub(super) fn has_folder(self, name: &str) -> bool {
        self.files_starting(&format!("{name}/")).next().is_some()
    }

    /// Returns a file's text, which is empty if there is no such file.
    pub(super) fn text(self, name: &str) -> String {
        self.start_of(name, u64::MAX)
    }

    /// Returns the text of a file's first bytes.
    pub(super) fn start_of(self, name: &str, max_bytes: u64) -> String {
        let path = self.tree.root.join(self.join(name));
        if !self.has(name) || !path.is_file() {
            return String::new();
        }
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(max_bytes).read_to_end(&mut bytes));
        self.or_note(name, read.map_err(|error| error.to_string()));
        encoding_rs::UTF_8.decode(&bytes).0.into_owned()
    }

    /// Parses a TOML, JSON or YAML file by its ending. The value is null if there is no such file.
    pub(super) fn data(self, name: &str) -> Value {
        let text = self.text(name);
        if text.trim().is_empty() {
            return Value::Null;
        }
        let parsed = match name.rsplit('.').next() {
            Some("toml") => toml::from_str(&text).map_err(|error| error.message().to_owned()),
            Some("json") => serde_json::from_str(&text).map_err(|error| error.to_string()),
            _ => read_yaml(text.as_bytes()),
        };
        self.or_note(name, parsed)
    }

    /// Returns the day of the last commit that changed a file. It is the author's date, which a rebase keeps.
    pub(super) fn last_changed(self, name: &str) -> Option<Date> {
        let log = Git::at(&self.tree.root).args(["log", "-1", "--format=%as", "--"]);
        log.arg(self.tree.root.join(self.join(name))).text().ok()?.parse().ok()
    }

    /// Tells whether code or a page in the repository may read this file. A search that fails counts as a yes.
    pub(super) fn is_included_elsewhere(self, name: &str) -> bool {
        let finds = |pattern: String, skipped_files: &[&str]| {
            let search = Git::at(&self.tree.root).args(["grep", "--quiet", "--untracked", "-I", "-E", "-e", &pattern]);
            let skipped = skipped_files.iter().map(|files| format!(":(exclude){files}"));
            !matches!(search.env("GIT_LITERAL_PATHSPECS", "0").arg("--").args(skipped).answer(), Ok(None))
        };
        // A name that stands in a sentence, as in "see README.md for more", has no quote after it.
        let in_code = format!("{name}[\"'`?]");
        let in_directive = format!("(include[:}}]|8<--|COPY |ADD |cp ).*{name}");
        finds(in_code, &[SETTINGS, PROSE].concat()) || finds(in_directive, SETTINGS)
    }

    /// One broken file, such as a template's, must not keep the other projects from their gates.
    fn or_note<T: Default>(self, name: &str, read: Result<T, String>) -> T {
        read.unwrap_or_else(|cause| {
            self.tree.unreadable.borrow_mut().insert(self.join(name), inert(&cause));
            T::default()
        })
    }
}
