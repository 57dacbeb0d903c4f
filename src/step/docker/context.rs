//! Lists the files that an image build may read: its Dockerfile, and what `.dockerignore` leaves of its context.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::dockerignore::{IgnoreRules, Ruling};
use crate::step::archive::walk;

pub(super) const IGNORE_FILE: &str = ".dockerignore";
/// BuildKit gets the Dockerfile under this name, apart from the context.
const DOCKERFILE: &str = "Dockerfile";

/// The files of one image build. They stay where they are, and are read when BuildKit asks for them.
pub(in crate::step) struct BuildContext {
    /// The Dockerfile, and the ignore file that is named after it if there is one.
    pub(super) recipe: Vec<Entry>,
    /// The context, sorted, with each folder before what it holds.
    pub(super) files: Vec<Entry>,
    /// The time that every file is given, in seconds since 1970.
    pub(super) time: u64,
}

/// A file, folder or symbolic link that a build can read.
#[derive(Clone)]
pub(super) struct Entry {
    /// Its path in the context.
    pub(super) name: String,
    pub(super) kind: EntryKind,
}

#[derive(Clone)]
pub(super) enum EntryKind {
    Folder,
    File { source: PathBuf, bytes: u64, is_executable: bool },
    Link { target: String },
}

/// A folder above the path that is being visited.
struct OpenFolder {
    path: PathBuf,
    ruling: Ruling,
    /// An ignored folder waits here, and is listed only if an exception brings back something below it.
    unlisted: Option<Entry>,
}

impl BuildContext {
    /// `context` and `dockerfile` are relative to `tree`.
    pub(in crate::step) fn list(tree: &Path, context: &str, dockerfile: &str, time: u64) -> io::Result<Self> {
        let missing =
            |key, path| io::Error::other(format!("its `{key}`, {path}, is not in this commit; correct that path"));
        let folder = inside(tree, context)?.filter(|path| path.is_dir()).ok_or_else(|| missing("context", context))?;
        let source = inside(tree, dockerfile)?.filter(|path| path.is_file());
        let source = source.ok_or_else(|| missing("dockerfile", dockerfile))?;
        let mut recipe = vec![Entry::new(DOCKERFILE, &source, &source.metadata()?)?];

        let ignore_file = match inside(tree, &format!("{dockerfile}{IGNORE_FILE}"))? {
            Some(own) => {
                recipe.push(Entry::new(&format!("{DOCKERFILE}{IGNORE_FILE}"), &own, &own.metadata()?)?);
                Some(own)
            }
            None => inside(tree, &format!("{context}/{IGNORE_FILE}"))?,
        };
        let text = ignore_file.map(fs::read).transpose()?.unwrap_or_default();
        let rules =
            read_rules(&text).map_err(|why| io::Error::other(format!("its {IGNORE_FILE} cannot be read: {why}")))?;
        Ok(Self { recipe, files: list_files(&folder, &rules)?, time })
    }

    /// Reads the Dockerfile.
    pub(super) fn dockerfile(&self) -> io::Result<String> {
        let Some(Entry { kind: EntryKind::File { source, .. }, .. }) = self.recipe.first() else {
            return Err(ErrorKind::NotFound.into());
        };
        Ok(String::from_utf8_lossy(&fs::read(source)?).into_owned())
    }
}

fn read_rules(text: &[u8]) -> Result<IgnoreRules, String> {
    // In UTF-16 no line would match, and the files that were meant to stay out would be in the image.
    if text.contains(&0) {
        return Err("it is not in UTF-8; save it again in that encoding".into());
    }
    IgnoreRules::parse(&String::from_utf8_lossy(text))
}

fn list_files(root: &Path, rules: &IgnoreRules) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    let mut above: Vec<OpenFolder> = Vec::new();
    walk(root, &mut |path, found| {
        while above.pop_if(|folder| !path.starts_with(&folder.path)).is_some() {}
        let name = path.strip_prefix(root).map_err(io::Error::other)?;
        let Some(parent) = above.last() else {
            above.push(OpenFolder { path: path.to_owned(), ruling: Ruling::default(), unlisted: None });
            return Ok(());
        };
        let ruling = rules.rule_on(&name.to_string_lossy(), &parent.ruling);
        let mut unlisted = None;
        if !ruling.is_ignored {
            entries.extend(above.iter_mut().filter_map(|folder| folder.unlisted.take()));
            entries.push(Entry::new(as_text(name)?, path, found)?);
        } else if found.is_dir() {
            unlisted = Some(Entry::new(&name.to_string_lossy(), path, found)?);
        }
        if found.is_dir() {
            above.push(OpenFolder { path: path.to_owned(), ruling, unlisted });
        }
        Ok(())
    })?;
    Ok(entries)
}

impl Entry {
    fn new(name: &str, source: &Path, found: &Metadata) -> io::Result<Self> {
        let kind = if found.is_dir() {
            EntryKind::Folder
        } else if found.is_symlink() {
            EntryKind::Link { target: as_text(&fs::read_link(source)?)?.into() }
        } else {
            let is_executable = found.permissions().mode() & 0o100 != 0;
            EntryKind::File { source: source.to_owned(), bytes: found.len(), is_executable }
        };
        Ok(Self { name: name.into(), kind })
    }
}

fn as_text(path: &Path) -> io::Result<&str> {
    let advice = "BuildKit takes only names in UTF-8; rename it, or list it in .dockerignore";
    path.to_str().ok_or_else(|| io::Error::other(advice))
}

/// Resolves a path in `tree`, and refuses one that leaves it, since a pull request could aim a link at any file of
/// ours.
fn inside(tree: &Path, relative: &str) -> io::Result<Option<PathBuf>> {
    match tree.join(relative).canonicalize() {
        Ok(path) if path.starts_with(tree) => Ok(Some(path)),
        Ok(_) => Err(io::Error::other(format!(
            "{relative} is a link that leads out of the repository; copy the file instead"
        ))),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}
