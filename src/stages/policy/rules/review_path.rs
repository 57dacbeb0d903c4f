//! Finds a changed path that `policy.review` names.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "review_path",
    verdict: Verdict::Review,
    remedy: "Read this file's change before approving.",
    check,
};

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    Ok(input.hits_on_listed(&input.change.config.policy.review, "This path is listed in `policy.review`"))
}
