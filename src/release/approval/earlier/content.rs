//! Compares what a landing did to the deployed files with what a reviewer saw.

use std::collections::{HashMap, HashSet};

use serde_json::json;

use crate::config::{Agent, Approval, Config, Policy, same_name, spellings};
use crate::evidence::{CommitId, EnvironmentName, FileChange, Reason, RepoPath, Result};
use crate::release::settings::Settings;
use crate::repo::{Repo, mode};
use crate::stages::policy;
use crate::stages::scope::{SourceFiles, SourceRules};

/// The files that can alter what one environment receives. Every method here blocks.
pub(super) struct DeployedFiles {
    repo: Repo,
    environment: EnvironmentName,
    source: SourceFiles,
    /// The files that the release runs, even if they are ignored: its workflow, and those that its steps name.
    programs: HashSet<Vec<u8>>,
    config_paths: Vec<String>,
}

/// The difference between two commits. Without `from`, it is all that `to` has.
#[derive(Clone)]
pub(super) struct Edit {
    pub(super) from: Option<CommitId>,
    pub(super) to: CommitId,
}

impl DeployedFiles {
    /// Works out those files for a release of `head`.
    pub(super) fn of(
        repo: Repo,
        head: &CommitId,
        settings: &Settings,
        rules: SourceRules,
        environment: EnvironmentName,
        workflow_path: Option<String>,
    ) -> Result<Self> {
        let named = policy::named_files(&deploying_part(Config::clone(&settings.config), &environment));
        Ok(Self {
            source: SourceFiles::of(rules, &repo, head)?,
            programs: named.into_keys().chain(workflow_path.map(String::into_bytes)).collect(),
            config_paths: spellings(&settings.stamp.path),
            repo,
            environment,
        })
    }

    /// Tells whether an edit alters what is deployed.
    pub(super) fn are_altered_by(&self, edit: &Edit) -> Result<bool> {
        Ok(!self.changes(edit)?.is_empty())
    }

    /// Tells whether `landed` did to these files just what `approved` does, though perhaps on a newer base.
    pub(super) fn is_same_edit(&self, landed: &Edit, approved: &Edit) -> Result<bool> {
        self.repo.fetch(&Vec::from_iter(approved.from.iter().chain([&approved.to])))?;
        let mut seen: HashMap<RepoPath, FileChange> =
            self.changes(approved)?.into_iter().map(|file| (file.path.clone(), file)).collect();
        for file in self.changes(landed)? {
            let Some(seen_file) = seen.remove(&file.path) else { return Ok(false) };
            if !self.is_same_change(&file, &seen_file)? {
                return Ok(false);
            }
        }
        // Leaving out a part of what was approved is a change too, unless the branch had that part already.
        let differing = self.repo.diff_paths(Some(&approved.to), &landed.to)?;
        Ok(!differing.iter().any(|file| seen.contains_key(&file.path)))
    }

    fn is_same_change(&self, landed: &FileChange, approved: &FileChange) -> Result<bool> {
        if landed.old_mode != approved.old_mode || landed.mode != approved.mode {
            return Ok(false);
        }
        if landed.old_blob == approved.old_blob {
            return Ok(landed.blob == approved.blob);
        }
        // The branch has changed the file too, so the result must be git's own merge of the two edits.
        let is_file = |file_mode: &str| matches!(file_mode, mode::FILE | mode::EXECUTABLE);
        if !is_file(&landed.old_mode) || !is_file(&landed.mode) {
            return Ok(false);
        }
        let merged = self.repo.merge_blobs(&landed.old_blob, &approved.old_blob, &approved.blob)?;
        Ok(merged.as_ref() == Some(&landed.blob))
    }

    /// Lists an edit's changes to these files.
    fn changes(&self, edit: &Edit) -> Result<Vec<FileChange>> {
        let mut files = self.repo.diff_paths(edit.from.as_deref(), &edit.to)?;
        let is_config = |file: &FileChange| self.config_paths.iter().any(|path| path.as_bytes() == file.path.0);
        let alters_deploy = files.iter().any(is_config) && self.alters_deploying_part(edit)?;
        files.retain(|file| {
            let path = &file.path.0;
            self.source.contains(path) || self.programs.contains(path) || (alters_deploy && is_config(file))
        });
        Ok(files)
    }

    /// Tells whether an edit of the configuration concerns the deploy. It does if either copy cannot be read.
    fn alters_deploying_part(&self, edit: &Edit) -> Result<bool> {
        let Some(from) = &edit.from else { return Ok(true) };
        let (Some(old), Some(new)) = (self.config_at(from)?, self.config_at(&edit.to)?) else { return Ok(true) };
        Ok(json!(deploying_part(old, &self.environment)) != json!(deploying_part(new, &self.environment)))
    }

    fn config_at(&self, commit: &CommitId) -> Result<Option<Config>> {
        for path in &self.config_paths {
            match self.repo.read_file(commit, path) {
                Ok(None) => {}
                Ok(Some(bytes)) => return Ok(Config::parse(&bytes).ok()),
                Err(failure) if failure.reason == Reason::ConfigInvalid => return Ok(None),
                Err(failure) => return Err(failure),
            }
        }
        Ok(None)
    }
}

/// Removes from a configuration what only decides whether a release may go ahead, and the other environments.
///
/// It names what to remove, so that a key which is added later counts until someone decides otherwise.
fn deploying_part(mut config: Config, environment: &str) -> Config {
    config.gates.clear();
    config.policy = Policy::default();
    config.agent = Agent::default();
    config.environments.retain(|name, _| same_name(name, environment));
    for target in config.environments.values_mut() {
        target.freeze.clear();
        target.approval = Approval::default();
    }
    config
}
