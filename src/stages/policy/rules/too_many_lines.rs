//! Finds a change with more added and removed lines than `policy.max_lines`.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::AuditedChange;
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "too_many_lines",
    verdict: Verdict::Block,
    remedy: "Split the change, or raise `policy.max_lines` on the default branch first.",
    check,
};

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    let AuditedChange { repo, config, scope, head, .. } = input.change;
    let Some(limit) = config.policy.max_lines else { return Ok(Vec::new()) };
    let merge_base = scope.merge_base.as_deref();
    let count = repo.changed_lines(merge_base, head, |blob| !input.contents.of(blob).is_some_and(|it| it.is_binary))?;
    if count <= limit {
        return Ok(Vec::new());
    }
    Ok(vec![Hit::on_change(format!("{count} lines changed, and `policy.max_lines` allows {limit}"))])
}
