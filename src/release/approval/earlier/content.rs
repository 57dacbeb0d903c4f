//! Compares what a landing did to the deployed files with what a reviewer saw.

use std::collections::{HashMap, HashSet};
use std::slice;

use serde_json::json;

use crate::config::{Agent, Approval, Config, Policy, applies, named_files, same_name, spellings};
use crate::evidence::{CommitId, EnvironmentName, FileChange, Reason, RepoPath, Result};
use crate::release::settings::Settings;
use crate::repo::{Repo, mode};
use crate::stages::scope::{SourceFiles, SourceRules};

/// The files that can alter what one environment receives. Every method here blocks.
pub(super) struct DeployedFiles {
    repo: Repo,
    environment: EnvironmentName,
    rules: SourceRules,
    source: SourceFiles,
    /// The files that its builds, deploy steps and probes name. They count even if they are ignored.
    programs: HashSet<Vec<u8>>,
    /// The path of the running workflow, which counts even if it is ignored.
    workflow: Option<Vec<u8>>,
    config_path: String,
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
        Ok(Self {
            source: SourceFiles::of(rules.clone(), &repo, head)?,
            programs: programs_of(&settings.config, &environment),
            workflow: workflow_path.map(String::into_bytes),
            config_path: settings.stamp.path.clone(),
            rules,
            repo,
            environment,
        })
    }

    /// Tells whether an edit alters what is deployed.
    pub(super) fn are_altered_by(&self, edit: &Edit) -> Result<bool> {
        Ok(!self.changes(edit)?.is_empty())
    }

    /// Tells whether a release that carried an edit also put all of it to use. Its approver allowed only what it ran.
    ///
    /// A pull request is released under the default branch's configuration and perhaps by another workflow. Another
    /// environment has steps of its own, and may deploy fewer components.
    pub(super) fn is_used_by(&self, edit: &Edit, environment: &str, is_pull_request: bool) -> Result<bool> {
        if !is_pull_request && same_name(environment, &self.environment) {
            return Ok(true);
        }
        let their_programs = programs_of(&self.rules.config, environment);
        let is_unused = |file: &FileChange| {
            let is_only_run_here = self.programs.contains(&file.path.0) && !their_programs.contains(&file.path.0);
            self.is_config(file) || self.is_workflow(file) || is_only_run_here
        };
        Ok(!self.changes(edit)?.iter().any(is_unused) && !self.alters_component_missing_from(edit, environment)?)
    }

    /// Tells whether an edit alters a component that is deployed here and not to `other`.
    fn alters_component_missing_from(&self, edit: &Edit, other: &str) -> Result<bool> {
        let config = &self.rules.config;
        let deploys = |environment: &str, component: &String| {
            let mut steps = config.environment(environment).into_iter().flat_map(|(_, target)| &target.deploy);
            steps.any(|step| applies(&step.components, slice::from_ref(component)))
        };
        let is_missing = |component: &&String| deploys(&self.environment, component) && !deploys(other, component);
        let missing = Vec::from_iter(config.components.keys().filter(is_missing));
        if missing.is_empty() {
            return Ok(false);
        }
        let Some(from) = &edit.from else { return Ok(true) };
        let (old, new) = (self.rules.sources(&self.repo, from)?, self.rules.sources(&self.repo, &edit.to)?);
        Ok(missing.into_iter().any(|component| old.get(component) != new.get(component)))
    }

    /// Tells, for each of a branch's edits in order, whether a later one is its exact revert.
    pub(super) fn are_reverted(&self, edits: &[Edit]) -> Result<Vec<bool>> {
        let paths_of = |edit| Ok(Vec::from_iter(self.changes(edit)?.into_iter().map(|file| file.path)));
        let paths = edits.iter().map(paths_of).collect::<Result<Vec<_>>>()?;
        let is_reverted = |index: usize| {
            let Edit { from: Some(from), to } = edits[index].clone() else { return Ok(false) };
            let revert = Edit { from: Some(to), to: from };
            for later in (index + 1..edits.len()).filter(|later| paths[*later] == paths[index]) {
                if self.is_same_edit(&edits[later], &revert)? {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        (0..edits.len()).map(is_reverted).collect()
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
        let alters_deploy = files.iter().any(|file| self.is_config(file)) && self.alters_deploying_part(edit)?;
        files.retain(|file| {
            let is_run = self.programs.contains(&file.path.0) || self.is_workflow(file);
            self.source.contains(&file.path.0) || is_run || (alters_deploy && self.is_config(file))
        });
        Ok(files)
    }

    fn is_config(&self, file: &FileChange) -> bool {
        spellings(&self.config_path).iter().any(|path| path.as_bytes() == file.path.0)
    }

    fn is_workflow(&self, file: &FileChange) -> bool {
        self.workflow.as_ref() == Some(&file.path.0)
    }

    /// Tells whether an edit of the configuration concerns the deploy. It does if either copy cannot be read.
    fn alters_deploying_part(&self, edit: &Edit) -> Result<bool> {
        let Some(from) = &edit.from else { return Ok(true) };
        let part_at = |commit: &CommitId| match Settings::at(&self.repo, commit, &self.config_path) {
            Err(failure) if failure.reason == Reason::ConfigInvalid => Ok(None),
            found => found.map(|found| found.map(|copy| json!(deploying_part(&copy.config, &self.environment)))),
        };
        let (old, new) = (part_at(from)?, part_at(&edit.to)?);
        Ok(old.is_none() || old != new)
    }
}

/// Returns the paths that the builds, and an environment's deploy steps and probes, name.
fn programs_of(config: &Config, environment: &str) -> HashSet<Vec<u8>> {
    named_files(&deploying_part(config, environment)).into_keys().collect()
}

/// Removes from a configuration what only decides whether a release may go ahead, and the other environments.
///
/// It names what to remove, so that a key which is added later counts until someone decides otherwise.
fn deploying_part(config: &Config, environment: &str) -> Config {
    let mut config = config.clone();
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
