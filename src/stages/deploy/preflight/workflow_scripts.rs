//! Finds a change to a script that the workflow's own deploy steps run. Such a script gets the deploy's secrets.

use std::collections::BTreeMap;

use crate::config::path_from_root;
use crate::evidence::{Finding, Scope, Verdict};
use crate::github::WorkflowCommand;

/// Returns a finding for each changed file that one of the commands names. `folder` is the one that the steps are given.
pub(super) fn changed(scope: &Scope, folder: &str, commands: &[WorkflowCommand]) -> Vec<Finding> {
    let mut steps_by_script = BTreeMap::new();
    for WorkflowCommand { step, argv } in commands {
        for word in argv.iter().map(|word| word.trim_matches(['"', '\'', ';'])) {
            // A script lies in the release's folder, or else in a checkout that the workflow makes itself.
            for path in [folder, "."].into_iter().filter_map(|start| path_from_root(start, word)) {
                steps_by_script.entry(path.into_bytes()).or_insert(step);
            }
        }
    }
    let mut findings = Vec::new();
    for file in &scope.files {
        let Some(step) = steps_by_script.get(&file.path.0) else { continue };
        let message = format!("This file changed, and the workflow's step `{step}` uses it");
        let remedy = "Read the change before approving. That step runs with the environment's secrets.";
        let finding = Finding::new("workflow_script_changed", Verdict::Review, message, remedy);
        findings.push(Finding { path: Some(file.path.to_string()), ..finding });
    }
    findings
}
