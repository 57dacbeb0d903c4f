//! Which files a change touches, and which components they select.

mod components;
mod governing;
mod links;
mod source_files;
mod sources;

use std::collections::HashSet;
use std::sync::Arc;
use std::thread::ScopedJoinHandle;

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

pub fn inspect(repo: &Repo, config: &Config, range: &Range) -> Result<Scope> {
    inspect_changes(repo, &Ownership::of(config), &range.head, || compare(repo, range.clone()))
}

/// As [`inspect`], from `base` to the `HEAD` of a clone that has their history, and may have no configuration.
///
/// Git's work starts first, so that the configuration is read beside it.
pub fn inspect_in_clone(
    repo: &Repo,
    base: &str,
    read_config: impl FnOnce() -> Result<Option<Arc<Config>>>,
) -> Result<Scope> {
    std::thread::scope(|threads| {
        let comparing = threads.spawn(|| {
            let [base, head] = repo.resolve_all([base, "HEAD"])?;
            compare(repo, Range { merge_bases: repo.merge_bases(&base, &head)?, head, base: Some(base) })
        });
        let config = read_config()?;
        let ownership = config.as_deref().map(Ownership::of).unwrap_or_default();
        inspect_changes(repo, &ownership, "HEAD", || joined(comparing))
    })
}

fn compare(repo: &Repo, range: Range) -> Result<(Range, Vec<FileChange>)> {
    let files = repo.diff(range.merge_bases.first().map(AsRef::as_ref), &range.head)?;
    Ok((range, files))
}

fn joined<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Finding the head's links takes longest, so `find_changes` runs beside that.
fn inspect_changes(
    repo: &Repo,
    ownership: &Ownership,
    head: &str,
    find_changes: impl FnOnce() -> Result<(Range, Vec<FileChange>)>,
) -> Result<Scope> {
    let (compared, links) = std::thread::scope(|threads| {
        let links = ownership.is_divided().then(|| threads.spawn(|| LinkMap::read(repo, head)));
        (find_changes(), links.map(joined))
    });
    let (range, mut files) = compared?;
    let links = links.transpose()?;
    if range.merge_bases.len() > 1 {
        add_criss_cross(repo, &range, &mut files)?;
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
    Ok(Scope { merge_base: range.merge_bases.into_iter().next(), files, components })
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
