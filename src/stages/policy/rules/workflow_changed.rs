//! A workflow, or a local action that one may run.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::{Case, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    id: "workflow_changed",
    verdict: Verdict::Review,
    remedy: "Check what the workflow now runs, and with which secrets: a pull request's run uses its own copy.",
    check,
};

fn check<'a>(case: &Case<'a>) -> Result<Vec<Hit<'a>>> {
    let is_workflow = |path: &[u8]| path.starts_with(b".github/workflows/") || path.starts_with(b".github/actions/");
    Ok(case.touching(is_workflow, "A workflow or local action changed"))
}
