//! Makes sure that an edit of an `external` step's `from` is merged together with the workflow's own deploy steps.
//!
//! Those steps usually publish all that they are given. If `from` grew from `dist` to the whole commit while they stayed
//! as they were, they would publish the source code.

use serde_json::json;

use super::Proposal;
use crate::config::{Config, is_within};
use crate::evidence::{Reason, Result};
use crate::release::change::Change;
use crate::release::committed_workflows::workflows_at;
use crate::stages::deploy::StepFault;

/// An edit of the `from` of one environment's `external` step.
struct FolderEdit<'a> {
    environment: &'a str,
    old: &'a str,
    new: &'a str,
}

impl Proposal {
    /// Tells whether the change gives another `from` to an `external` step that the default branch already has.
    pub(super) fn edits_external_folder(&self) -> bool {
        !self.folder_edits().is_empty()
    }

    /// Returns a fault for each workflow that the change leaves alone, although it widens the folder which that
    /// workflow deploys. This blocks.
    pub(super) fn find_outdated_workflows(&self, change: &Change, edited: &[String]) -> Result<Vec<StepFault>> {
        let mut widenings = self.folder_edits();
        widenings.retain(|edit| is_within(edit.old, edit.new));
        if widenings.is_empty() {
            return Ok(Vec::new());
        }
        let mut faults = Vec::new();
        for (path, workflow) in workflows_at(&change.repo, change.head())? {
            let widening = widenings.iter().find(|edit| workflow.may_begin_release_to(edit.environment));
            if let Some(widening) = widening.filter(|_| !edited.contains(&path)) {
                faults.push(outdated_workflow(&path, widening));
            }
        }
        Ok(faults)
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
