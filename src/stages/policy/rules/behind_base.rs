//! Finds a head that lacks commits of its base. The head is what is deployed, so the release would lack them too.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "behind_base",
    verdict: Verdict::Review,
    remedy: "Merge or rebase on the base, or accept that this release leaves those commits out.",
    check,
};

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    Ok(match input.change.behind_by {
        0 => Vec::new(),
        1 => vec![Hit::on_change("The head is 1 commit behind its base")],
        count => vec![Hit::on_change(format!("The head is {count} commits behind its base"))],
    })
}
