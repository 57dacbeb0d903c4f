//! Finds a changed path in the ledger's folder, which only a release may write.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "ledger_changed",
    verdict: Verdict::Block,
    remedy: "Take this file out of the change. If the folder is your own, set `ledger.path` to another name.",
    check,
};

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    let folder = input.change.config.ledger.path.as_bytes();
    let is_inside = |path: &[u8]| path.strip_prefix(folder).is_some_and(|rest| rest.starts_with(b"/"));
    Ok(input.hits_on_paths(
        is_inside,
        "This file is in the folder of the ledger. That is the record of releases, and only a release may write to it",
    ))
}
