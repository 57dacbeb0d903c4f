//! The paths that a release's steps will find in their working folder.

use std::collections::HashMap;

use crate::evidence::{BuildResult, Result};
use crate::repo::{Repo, mode};

/// What is at a path when the deploy starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Item {
    Absent,
    Folder,
    File {
        is_executable: bool,
    },
    /// A link, a submodule or an output that is not built, or a path through one. Nothing is held against it.
    Unknown,
}

/// A commit's paths with those of its builds laid over them.
pub(super) struct ReleaseFiles(HashMap<String, Item>);

impl ReleaseFiles {
    pub(super) fn read(repo: &Repo, commit: &str, builds: &[BuildResult], unbuilt_outputs: &[String]) -> Result<Self> {
        let mut items = HashMap::from([(".".to_owned(), Item::Folder)]);
        repo.walk(commit, |entry| {
            items.insert(String::from_utf8_lossy(entry.path).into_owned(), item_of(entry.mode));
        })?;
        let built = builds.iter().filter_map(|build| build.output.as_ref()).flat_map(|output| &output.files);
        let unbuilt = unbuilt_outputs.iter().map(|path| (path, Item::Unknown));
        for (path, item) in built.map(|file| (&file.path, item_of(&file.mode))).chain(unbuilt) {
            items.extend(folders_above(path).map(|folder| (folder.to_owned(), Item::Folder)));
            items.insert(path.clone(), item);
        }
        Ok(Self(items))
    }

    /// Returns what is at a path from the repository's root.
    pub(super) fn item(&self, path: &str) -> Item {
        if folders_above(path).any(|folder| self.0.get(folder) == Some(&Item::Unknown)) {
            return Item::Unknown;
        }
        self.0.get(path).copied().unwrap_or(Item::Absent)
    }

    /// Returns what is at the folder that would hold `path`.
    pub(super) fn parent_of(&self, path: &str) -> Item {
        self.item(folders_above(path).last().unwrap_or("."))
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

fn item_of(file_mode: &str) -> Item {
    match file_mode {
        mode::FOLDER => Item::Folder,
        mode::FILE => Item::File { is_executable: false },
        mode::EXECUTABLE => Item::File { is_executable: true },
        _ => Item::Unknown,
    }
}

/// Lists the folders on the way to `path`, the outermost first.
fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}
