//! Where a commit's symbolic links lead. A file that a component's link leads to is part of that component's source.

use std::collections::BTreeSet;
use std::io::Read;

use crate::evidence::Result;
use crate::repo::{Repo, mode};
use crate::stages::links::Links;

/// No path is longer, so a longer target leads nowhere.
const MAX_TARGET_BYTES: u64 = 4096;

/// The links of one commit that lead somewhere inside it.
pub(super) struct LinkMap(Vec<ResolvedLink>);

struct ResolvedLink {
    path: Vec<u8>,
    /// The file or folder that it leads to in the end. The repository's root is empty.
    target: Vec<u8>,
}

impl LinkMap {
    pub(super) fn read(repo: &Repo, commit: &str) -> Result<Self> {
        let mut found = Vec::new();
        repo.walk(commit, |entry| {
            if entry.mode == mode::SYMLINK {
                found.push((entry.path.to_owned(), entry.id.to_owned()));
            }
        })?;
        Self::resolve(repo, &found)
    }

    /// Follows each of a commit's links, which are given by their paths and blobs.
    pub(super) fn resolve(repo: &Repo, links: &[(Vec<u8>, String)]) -> Result<Self> {
        let mut texts = Vec::new();
        repo.read_blobs(&Vec::from_iter(links.iter().map(|(_, blob)| blob.as_str())), |_, _, blob| {
            let mut text = Vec::new();
            blob.take(MAX_TARGET_BYTES).read_to_end(&mut text)?;
            texts.push(text);
            Ok(())
        })?;
        let all = Links(links.iter().zip(&texts).map(|((path, _), text)| (&path[..], &text[..])).collect());
        let resolved =
            links.iter().filter_map(|(path, _)| Some(ResolvedLink { path: path.clone(), target: all.resolve(path)? }));
        let mut resolved: Vec<ResolvedLink> = resolved.collect();
        resolved.sort_by(|left, right| left.path.cmp(&right.path));
        Ok(Self(resolved))
    }

    /// Returns each link with all that it leads to: its own target, and the targets of the links inside that.
    pub(super) fn reaches(&self) -> impl Iterator<Item = (&[u8], BTreeSet<&[u8]>)> {
        self.0.iter().map(|link| {
            let mut reached = BTreeSet::from([&link.target[..]]);
            let mut waiting = vec![&link.target[..]];
            while let Some(folder) = waiting.pop() {
                let targets = self.inside(folder).map(|inner| &inner.target[..]);
                waiting.extend(targets.filter(|target| reached.insert(target)));
            }
            (&link.path[..], reached)
        })
    }

    /// Returns the links that lead to any of the changed paths.
    pub(super) fn leading_to<'a>(&self, changed: impl Iterator<Item = &'a [u8]>) -> Vec<&[u8]> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let touched: BTreeSet<&[u8]> = changed.flat_map(path_and_folders).collect();
        self.reaches().filter(|(_, reached)| !reached.is_disjoint(&touched)).map(|(path, _)| path).collect()
    }

    fn inside<'a>(&'a self, folder: &[u8]) -> impl Iterator<Item = &'a ResolvedLink> + use<'a> {
        let prefix = if folder.is_empty() { Vec::new() } else { [folder, b"/"].concat() };
        let first = self.0.partition_point(|link| link.path < prefix);
        self.0[first..].iter().take_while(move |link| link.path.starts_with(&prefix))
    }
}

/// Returns the repository's root, each folder on the way to `path`, and `path` itself.
pub(super) fn path_and_folders(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends = std::iter::once(0).chain(memchr::memchr_iter(b'/', path)).chain([path.len()]);
    ends.map(|end| &path[..end])
}
