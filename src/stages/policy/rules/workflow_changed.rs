//! Finds a change to a workflow, or to a local action that one may run.

use crate::config::is_workflow_file;
use crate::evidence::{Result, Verdict};
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "workflow_changed",
    verdict: Verdict::Review,
    remedy: "Check what it now runs, and with which secrets. If a pull request edits it, that run already uses the edit.",
    check,
};

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    Ok(input.hits_on_paths(is_workflow_file, "A workflow or local action changed"))
}
