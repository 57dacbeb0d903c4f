//! Finds a changed path that `policy.block` names.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "blocked_path",
    verdict: Verdict::Block,
    remedy: "Take this file out of the change, or change `policy.block` on the default branch first.",
    check,
};

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    Ok(input.hits_on_listed(
        &input.change.config.policy.block,
        "This file changed, and `policy.block` forbids changes to it",
    ))
}
