//! Finds a head that lacks commits of its base. The head is what is deployed, so the release would lack them too.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "behind_base",
    verdict: Verdict::Review,
    remedy: "If the release should have the files that the base branch has changed since, merge that branch into this \
             one, or rebase.",
    check,
};

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    Ok(match input.change.behind_by {
        0 => Vec::new(),
        1 => vec![Hit::on_change("This branch is 1 commit behind its base branch")],
        count => vec![Hit::on_change(format!("This branch is {count} commits behind its base branch"))],
    })
}
