//! Makes sure that an edit of an `external` step's `from` is merged together with the workflow's own deploy steps.
//!
//! Those steps usually publish all that they are given. If `from` grew from `dist` to the whole commit while they stayed
//! as they were, they would publish the source code.

use serde_json::json;

use super::Proposal;
use crate::config::{Config, is_within, is_workflow_file};
use crate::evidence::{FileChange, Reason, Result};
use crate::release::change::Change;
use crate::release::committed_workflows::workflows_at;
use crate::stages::deploy::StepFault;

/// An edit of the `from` of one environment's `external` step.
struct FolderEdit<'a> {
    environment: &'a str,
    old: &'a str,
    new: &'a str,
}

/// What a change of a `from` means for the workflows that deploy that folder.
#[derive(Default)]
pub(super) struct WorkflowEdits {
    /// The edited files that define those deploy steps.
    pub(super) files: Vec<String>,
    /// A fault for each workflow that would get a wider folder, and whose steps are not edited.
    pub(super) faults: Vec<StepFault>,
}

impl Proposal {
    /// Tells whether the change gives another `from` to an `external` step that the default branch already has.
    pub(super) fn edits_external_folder(&self) -> bool {
        !self.folder_edits().is_empty()
    }

    /// Checks the workflows that deploy a folder which the change edits. `touched` is all that the change alters.
    /// The call waits for git.
    pub(super) fn check_workflows(&self, change: &Change, touched: &[FileChange]) -> Result<WorkflowEdits> {
        let mut found = WorkflowEdits::default();
        let edits = self.folder_edits();
        if edits.is_empty() {
            return Ok(found);
        }
        let touched = touched.iter().filter(|file| is_workflow_file(&file.path.0));
        let touched = Vec::from_iter(touched.map(|file| file.path.text().into_owned()));
        for (path, workflow) in workflows_at(&change.repo, change.head())? {
            for edit in edits.iter().filter(|edit| workflow.may_begin_release_to(edit.environment)) {
                let actions = workflow.local_actions_deploying_to(edit.environment);
                let defines_steps = |file: &&String| **file == path || actions.iter().any(|it| is_within(file, it));
                let edited = Vec::from_iter(touched.iter().filter(defines_steps).cloned());
                if edited.is_empty() && is_within(edit.old, edit.new) {
                    found.faults.push(outdated_workflow(&path, edit));
                }
                found.files.extend(edited);
            }
        }
        Ok(found)
    }

    fn folder_edits(&self) -> Vec<FolderEdit<'_>> {
        let (Some(merged), Ok(own)) = (&self.merged, &self.own) else { return Vec::new() };
        let edits = merged.environments.keys().filter_map(|environment| {
            let old = external_folder(merged, environment)?;
            let new = external_folder(&own.config, environment)?;
            let is_edited = self.edits(|config| json!(external_folder(config, environment)));
            is_edited.then_some(FolderEdit { environment, old, new })
        });
        edits.collect()
    }
}

/// Returns the `from` of an environment's `external` step, if it has one.
pub(super) fn external_folder<'a>(config: &'a Config, environment: &str) -> Option<&'a str> {
    config.environment(environment)?.1.external_folder()
}

fn outdated_workflow(path: &str, FolderEdit { environment, old, new }: &FolderEdit) -> StepFault {
    StepFault::Certain(Reason::DeployCannotRun.because(format!(
        "This change gives the `external` step of `{environment}` the folder `{new}` in place of `{old}`, but does not \
         edit `{path}`. Its deploy steps were written for `{old}`, and could now publish the other files too. Edit \
         those steps in this pull request, or add a comment to them if they need no change."
    )))
}
