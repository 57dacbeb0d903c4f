//! Finds a change to a workflow, or to a local action that one may run.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "workflow_changed",
    verdict: Verdict::Review,
    remedy: "Check what the workflow now runs, and with which secrets: a pull request's run uses its own copy.",
    check,
};

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    let is_workflow = |path: &[u8]| path.starts_with(b".github/workflows/") || path.starts_with(b".github/actions/");
    Ok(input.hits_on_paths(is_workflow, "A workflow or local action changed"))
}
