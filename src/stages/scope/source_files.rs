//! Tells, path by path, what is source in one commit.

use std::collections::HashSet;

use super::governing::is_governing;
use super::links::{LinkMap, path_and_folders};
use super::sources::SourceRules;
use crate::evidence::Result;
use crate::repo::Repo;

/// The paths that are source in a commit, by their own names, because a link leads to them, or because they decide
/// how other files are checked out.
pub struct SourceFiles {
    rules: SourceRules,
    link_targets: HashSet<Vec<u8>>,
}

impl SourceFiles {
    pub fn of(rules: SourceRules, repo: &Repo, commit: &str) -> Result<Self> {
        let links = LinkMap::read(repo, commit)?;
        let from_source = links.reaches().filter(|(link, _)| rules.is_source(link));
        let link_targets = from_source.flat_map(|(_, targets)| targets).map(<[u8]>::to_vec).collect();
        Ok(Self { rules, link_targets })
    }

    pub fn contains(&self, path: &[u8]) -> bool {
        self.rules.is_source(path)
            || is_governing(path)
            || path_and_folders(path).any(|target| self.link_targets.contains(target))
    }
}
