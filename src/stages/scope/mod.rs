//! Which files a change touches, and which components they select.

mod components;
mod governing;
mod links;
mod source_files;
mod sources;

use std::collections::HashSet;

pub use components::Ownership;
use governing::Governed;
use links::LinkMap;
pub use source_files::SourceFiles;
pub use sources::{SourceRules, Sources};

use crate::config::Config;
use crate::evidence::{CommitId, FileChange, RepoPath, Result, Scope};
use crate::repo::Repo;

/// The commits that a change lies between.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Range {
    pub head: CommitId,
    /// The base branch's tip. Its files are fetched and read only when there are several merge bases.
    pub base: Option<CommitId>,
    /// Git's own choice first. With none, the head is compared with the empty tree.
    pub merge_bases: Vec<CommitId>,
}

impl Range {
    /// From `base`, as a person names it, to a checkout's `HEAD`.
    pub fn of_checkout(repo: &Repo, base: &str) -> Result<Self> {
        let [base, head] = repo.resolve_all([base, "HEAD"])?;
        Ok(Self { merge_bases: repo.merge_bases(&base, &head)?, head, base: Some(base) })
    }
}

pub fn inspect(repo: &Repo, config: &Config, range: &Range) -> Result<Scope> {
    inspect_with(repo, &Ownership::of(config), range)
}

/// As [`inspect`], for a repository that may have no configuration.
pub fn inspect_with(repo: &Repo, ownership: &Ownership, range: &Range) -> Result<Scope> {
    let merge_base = range.merge_bases.first().cloned();
    let (files, links) = std::thread::scope(|threads| {
        let links = ownership.is_divided().then(|| threads.spawn(|| LinkMap::read(repo, &range.head)));
        let files = repo.diff(merge_base.as_deref(), &range.head);
        (files, links.map(|links| links.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))))
    });
    let mut files = files?;
    let links = links.transpose()?;
    if range.merge_bases.len() > 1 {
        add_criss_cross(repo, range, &mut files)?;
    }
    for file in &mut files {
        let ignored = paths_of(file).all(|path| ownership.ignores(&path.0));
        file.ignored = ignored;
    }
    // A file counts as changed when the attributes that govern it have, and a submodule when `.gitmodules` has.
    let governed = if ownership.is_divided() { Governed::by(&files, repo, &range.head)? } else { Governed::default() };
    let changed = || {
        let touched = files.iter().flat_map(paths_of).map(|path| &path.0);
        touched.chain(&governed.files).chain(&governed.submodules).map(Vec::as_slice)
    };
    // A link counts as changed when what it leads to has.
    let linking = links.as_ref().map(|links| links.leading_to(changed())).unwrap_or_default();
    let components = ownership.selected_by(changed().chain(linking), &governed.submodules);
    Ok(Scope { merge_base, files, components })
}

/// A rename has two.
pub fn paths_of(file: &FileChange) -> impl Iterator<Item = &RepoPath> {
    std::iter::once(&file.path).chain(&file.old_path)
}

/// After criss-cross merges a head can undo what one merge base brought, and so look unchanged beside the other.
fn add_criss_cross(repo: &Repo, range: &Range, files: &mut Vec<FileChange>) -> Result<()> {
    repo.fetch(&Vec::from_iter(range.merge_bases.iter().chain(&range.base)))?;
    let mut disputed = HashSet::new();
    for other in &range.merge_bases[1..] {
        disputed.extend(repo.diff_paths(Some(other), &range.head)?.into_iter().map(|file| file.path));
    }
    for path in files.iter().flat_map(paths_of) {
        disputed.remove(path);
    }
    let beside_base = repo.diff_paths(range.base.as_deref(), &range.head)?;
    files.extend(beside_base.into_iter().filter(|file| disputed.contains(&file.path)));
    files.sort_by(|left, right| left.path.cmp(&right.path));
    Ok(())
}

/// Returns the components that a change to one path selects.
pub fn components_of(config: &Config, path: &RepoPath) -> Vec<String> {
    Ownership::of(config).selected_by(std::iter::once(&path.0[..]), &[])
}
