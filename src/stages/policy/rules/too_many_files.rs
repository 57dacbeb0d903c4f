//! Finds a change with more files than `policy.max_files`.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "too_many_files",
    verdict: Verdict::Block,
    remedy: "Split the change, or raise `policy.max_files` on the default branch first.",
    check,
};

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    let count = input.change.scope.files.len() as u64;
    let Some(limit) = input.change.config.policy.max_files else { return Ok(Vec::new()) };
    if count <= limit {
        return Ok(Vec::new());
    }
    Ok(vec![Hit::on_change(format!("{count} files changed, and `policy.max_files` allows {limit}"))])
}
