//! The hash of each component's source. Ledgers store it, so a change to how it is made costs every user one release.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::components::{Owners, Ownership, with_needs};
use super::governing::GoverningFiles;
use super::links::{LinkEntries, LinkMap, path_and_folders};
use crate::config::{Config, Contents};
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
    ///
    /// What decides how those files are checked out counts too: the attributes above them, `.gitmodules`, and `checkout`.
    /// The workflows are among the own files of each component that an `external` step or an `artifact` build serves.
    pub fn sources(&self, repo: &Repo, commit: &str) -> Result<Sources> {
        let components = &self.config.components;
        let owners = Owners::among(components);
        let unowned = components.len();
        let served = self.config.served_by_workflows();
        let sets_at = |path: &[u8]| {
            if !self.is_source(path) {
                return BTreeSet::new();
            }
            if self.config.ignore.matches(path) {
                // An ignored file is source only of what it serves, as a workflow or as a file that a step names.
                let named = self.config.release_files.get(path).cloned().unwrap_or_default();
                return if self.config.is_serving_workflow(path) { &named | &served } else { named };
            }
            match owners.of(path) {
                owning if owning.is_empty() => BTreeSet::from([unowned]),
                owning if self.config.is_serving_workflow(path) => &owning | &served,
                owning => owning,
            }
        };
        let sets_of = |entry: TreeEntry| {
            let mut sets = sets_at(entry.path);
            if entry.mode == mode::SUBMODULE && self.is_source(entry.path) && !sets.contains(&unowned) {
                sets.extend(owners.inside(entry.path));
            }
            sets
        };

        let mut sets = vec![Sha256::new(); components.len() + 1];
        let contents = self.config.checkout.contents;
        if contents != Contents::default() {
            sets[unowned].update([contents.submodules, contents.lfs, contents.convert].map(u8::from));
        }
        let mut links = LinkEntries::default();
        let mut governing = GoverningFiles::default();
        repo.walk(commit, |entry| {
            links.note(entry);
            if entry.mode != mode::FOLDER {
                let own_sets = sets_of(entry);
                governing.note(entry, own_sets.contains(&unowned) || own_sets.len() == components.len());
                add(&mut sets, own_sets, entry);
            }
        })?;
        governing.drop_harmless(repo)?;

        let links = LinkMap::resolve(repo, &links)?;
        let mut linking_sets = HashMap::<&[u8], BTreeSet<usize>>::new();
        for (link, targets) in links.reaches() {
            for target in targets {
                linking_sets.entry(target).or_default().extend(sets_at(link));
            }
        }
        if !linking_sets.is_empty() || !governing.is_empty() {
            repo.walk(commit, |entry| {
                if entry.mode != mode::FOLDER && !self.is_about_releasing(entry.path) {
                    let linking = path_and_folders(entry.path).filter_map(|target| linking_sets.get(target));
                    let linking: BTreeSet<usize> = linking.flatten().copied().collect();
                    governing.extend_to(entry, &(&linking | &sets_of(entry)));
                    add(&mut sets, linking, entry);
                }
            })?;
        }
        for (file, governed) in governing.files() {
            add(&mut sets, governed - &sets_of(file), file);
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
        !Ownership::of(&self.config).ignores(path) && !self.is_about_releasing(path)
    }

    /// Tells whether a file is the configuration, a policy file or a part of the ledger.
    pub fn is_about_releasing(&self, path: &[u8]) -> bool {
        let mut rests = self.not_source.iter().filter_map(|excluded| path.strip_prefix(excluded.as_bytes()));
        rests.any(|rest| rest.is_empty() || rest.starts_with(b"/"))
    }
}

fn add(sets: &mut [Sha256], indexes: BTreeSet<usize>, file: TreeEntry) {
    for index in indexes {
        sets[index].update([file.mode.as_bytes(), b" ", file.id.as_bytes(), b" ", file.path, b"\0"].concat());
    }
}
