//! Finds out which of our own values, such as `SENTINEL_ENVIRONMENT`, a gate might read from its variables.
//!
//! Only those count as the gate's inputs. If every value counted, no result could be reused for another commit or
//! environment.

use std::collections::{BTreeSet, HashMap};

use bstr::ByteSlice;
use indexmap::IndexSet;

use crate::config::{WORKFLOW_FOLDER, template};
use crate::evidence::{CommitId, Result};
use crate::repo::{Mentions, Repo};
use crate::stages::scope::SourceRules;

pub(super) const OUR_VALUES: [&str; 5] =
    [template::COMMIT, template::PULL_REQUEST, template::TAG, template::ENVIRONMENT, template::URL];

/// By path: the keys of the steps that name a file or folder, such as `gates.lint`.
pub(super) type NamingSteps = HashMap<Vec<u8>, IndexSet<String>>;

/// The files of a commit that hold the name of one of our values.
pub(super) struct Readers {
    mentions: Mentions,
    /// The files among these that a gate runs only if its own commands name them. An example is a deploy script that no
    /// other file refers to.
    private: BTreeSet<Vec<u8>>,
}

impl Readers {
    pub(super) fn find(repo: &Repo, commit: &CommitId, rules: &SourceRules, naming: &NamingSteps) -> Result<Self> {
        let search = |words: Vec<String>| -> Result<Mentions> {
            if words.is_empty() { Ok(Mentions::new()) } else { repo.mentions(commit, &words) }
        };
        let mentions = search(OUR_VALUES.map(String::from).into())?;
        let mut private = BTreeSet::from_iter(mentions.keys().filter(|path| naming.contains_key(*path)).cloned());
        let mut references = search(private.iter().map(|path| file_name(path)).collect())?;
        references.retain(|path, _| can_run(rules, path));
        private.retain(|path| {
            let name = file_name(path);
            !references.iter().any(|(other, names)| other != path && names.contains(&name))
        });
        private.extend(mentions.keys().filter(|path| !can_run(rules, path)).cloned());
        Ok(Self { mentions, private })
    }

    /// Returns the names in the files that a gate might run. `is_named` tells whether its own commands name a path.
    pub(super) fn names_for(&self, is_named: impl Fn(&[u8]) -> bool) -> BTreeSet<&str> {
        let files = self.mentions.iter().filter(|(path, _)| is_named(path) || !self.private.contains(*path));
        files.flat_map(|(_, names)| names).map(String::as_str).collect()
    }
}

/// Tells whether a gate could run a file without naming it. The configuration, workflows and Markdown only speak of steps
/// and values.
fn can_run(rules: &SourceRules, path: &[u8]) -> bool {
    !rules.is_about_releasing(path) && !path.starts_with(WORKFLOW_FOLDER.as_bytes()) && !path.ends_with(b".md")
}

fn file_name(path: &[u8]) -> String {
    path.rsplit_str("/").next().unwrap_or(path).to_str_lossy().into_owned()
}
