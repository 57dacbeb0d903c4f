//! The hash of each component's source. Ledgers store it, so a change to how it is made costs every user one release.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::components::{Owners, with_needs};
use super::links::{LinkMap, path_and_folders};
use crate::config::Config;
use crate::evidence::Result;
use crate::repo::{Repo, TreeEntry, mode};

/// The hash of each component's source, by the component's name.
pub type Sources = BTreeMap<String, String>;

/// Says which files of a commit are the source of which component.
#[derive(Clone)]
pub struct SourceRules {
    pub config: Arc<Config>,
    /// Files and folders that are about releasing and not part of what is released, such as the configuration file.
    pub not_source: Vec<String>,
}

impl SourceRules {
    /// Hashes, for each component, its own files, those of what it needs, and those that no component owns.
    ///
    /// A set of files hashes as `mode id path\0` for each in git's order, and then the same for the files that its links
    /// lead to. A component hashes as the unowned set's hash, and then the distinct hashes of its own set and its needs'
    /// sets in ascending order, so that no name or order of keys counts.
    pub fn sources(&self, repo: &Repo, commit: &str) -> Result<Sources> {
        let components = &self.config.components;
        let owners = Owners::among(components);
        let unowned = components.len();
        let sets_of = |path: &[u8]| {
            if !self.is_source(path) {
                return BTreeSet::new();
            }
            let owning = owners.of(path);
            if owning.is_empty() { BTreeSet::from([unowned]) } else { owning }
        };

        let mut sets = vec![Sha256::new(); components.len() + 1];
        let mut links = Vec::new();
        repo.walk(commit, |entry| {
            if entry.mode == mode::SYMLINK {
                links.push((entry.path.to_owned(), entry.id.to_owned()));
            }
            if entry.mode != mode::FOLDER {
                add(&mut sets, sets_of(entry.path), entry);
            }
        })?;

        let links = LinkMap::resolve(repo, &links)?;
        let mut linking_sets = HashMap::<&[u8], BTreeSet<usize>>::new();
        for (link, targets) in links.reaches() {
            for target in targets {
                linking_sets.entry(target).or_default().extend(sets_of(link));
            }
        }
        if !linking_sets.is_empty() {
            repo.walk(commit, |entry| {
                if entry.mode != mode::FOLDER && !self.is_about_releasing(entry.path) {
                    let linking = path_and_folders(entry.path).filter_map(|target| linking_sets.get(target));
                    add(&mut sets, linking.flatten().copied().collect(), entry);
                }
            })?;
        }

        let sets: Vec<[u8; 32]> = sets.into_iter().map(|files| files.finalize().into()).collect();
        let source = |index| {
            let own: BTreeSet<_> = with_needs(components, index).into_iter().map(|part| sets[part]).collect();
            hex::encode(own.into_iter().fold(Sha256::new_with_prefix(sets[unowned]), Digest::chain_update).finalize())
        };
        Ok(components.keys().enumerate().map(|(index, name)| (name.clone(), source(index))).collect())
    }

    /// Tells whether a file is some component's source by its own path, whatever links lead to it.
    pub fn is_source(&self, path: &[u8]) -> bool {
        !self.config.ignore.matches(path) && !self.is_about_releasing(path)
    }

    fn is_about_releasing(&self, path: &[u8]) -> bool {
        let mut rests = self.not_source.iter().filter_map(|excluded| path.strip_prefix(excluded.as_bytes()));
        rests.any(|rest| rest.is_empty() || rest.starts_with(b"/"))
    }
}

fn add(sets: &mut [Sha256], indexes: BTreeSet<usize>, file: TreeEntry) {
    for index in indexes {
        sets[index].update([file.mode.as_bytes(), b" ", file.id.as_bytes(), b" ", file.path, b"\0"].concat());
    }
}
