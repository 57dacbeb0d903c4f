//! Defines what a policy rule is: what it is given, and what it returns.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::AuditedChange;
use super::contents::Contents;
use crate::config::Globs;
use crate::evidence::{FileChange, RepoPath, Result, Verdict};
use crate::repo::mode;
use crate::stages::scope::paths_of;

/// One check of a change. Each hit that it returns becomes a finding with this id, verdict and remedy.
pub(super) struct PolicyRule {
    /// The name that reports show and `policy.disable` takes. Receipts store it, so it never changes.
    pub(super) id: &'static str,
    pub(super) verdict: Verdict,
    /// What the author or the reviewer should do, in full sentences.
    pub(super) remedy: &'static str,
    pub(super) check: for<'a> fn(&RuleInput<'a>) -> Result<Vec<Hit<'a>>>,
}

/// What every rule is given: the change, and what one shared pass learned about its files' bytes.
pub(super) struct RuleInput<'a> {
    pub(super) change: &'a AuditedChange<'a>,
    pub(super) contents: Contents<'a>,
    /// A rule that finds a credential adds its value here, so that it is masked in later output.
    pub(super) credentials: RefCell<BTreeSet<String>>,
}

impl<'a> RuleInput<'a> {
    pub(super) fn read(change: &'a AuditedChange<'a>) -> Result<Self> {
        Ok(Self { change, contents: Contents::read(change)?, credentials: RefCell::default() })
    }

    /// Lists the changed files, ignored ones included.
    pub(super) fn files(&self) -> impl Iterator<Item = &'a FileChange> + use<'a> {
        self.change.scope.files.iter()
    }

    /// Returns a hit for each changed file for which `message` returns one.
    pub(super) fn hits_from<M: Into<String>>(&self, message: impl Fn(&FileChange) -> Option<M>) -> Vec<Hit<'a>> {
        self.files().filter_map(|file| Some(Hit::on_file(file, message(file)?))).collect()
    }

    /// Returns a hit for each changed file whose path `is_concerned` accepts. Both paths of a rename count.
    pub(super) fn hits_on_paths(&self, is_concerned: impl Fn(&[u8]) -> bool, message: &str) -> Vec<Hit<'a>> {
        let concerned = |file: &'a FileChange| paths_of(file).find(|path| is_concerned(&path.0));
        self.files().filter_map(|file| Some(Hit::on_path(file, concerned(file)?, message))).collect()
    }

    /// Returns a hit for each changed path in `list`. A submodule or link also stands for the paths below it.
    pub(super) fn hits_on_listed(&self, list: &Globs, message: &str) -> Vec<Hit<'a>> {
        let listed = |file: &'a FileChange| {
            let may_be_folder =
                [&file.mode, &file.old_mode].iter().any(|it| matches!(it.as_str(), mode::SUBMODULE | mode::SYMLINK));
            paths_of(file).find(|path| list.matches(&path.0) || (may_be_folder && list.reaches_into(&path.0)))
        };
        self.files().filter_map(|file| Some(Hit::on_path(file, listed(file)?, message))).collect()
    }
}

/// One thing that a rule found, with its place.
pub(super) struct Hit<'a> {
    pub(super) path: Option<RepoPath>,
    /// The changed file, if `path` is its path at the head. A hit without a line is pointed at its first change.
    pub(super) file: Option<&'a FileChange>,
    pub(super) line: Option<u64>,
    pub(super) message: String,
}

impl<'a> Hit<'a> {
    /// Makes a hit that concerns the change as a whole.
    pub(super) fn on_change(message: impl Into<String>) -> Self {
        Self { path: None, file: None, line: None, message: message.into() }
    }

    pub(super) fn on_file(file: &'a FileChange, message: impl Into<String>) -> Self {
        Self::on_path(file, &file.path, message)
    }

    /// Makes a hit on one of a file's paths, which for a rename may be the old one.
    pub(super) fn on_path(file: &'a FileChange, path: &RepoPath, message: impl Into<String>) -> Self {
        Self { path: Some(path.clone()), file: (*path == file.path).then_some(file), ..Self::on_change(message) }
    }
}
