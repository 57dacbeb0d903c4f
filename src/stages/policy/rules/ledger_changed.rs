//! A path in the ledger's folder. Only a release writes there.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::{Case, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    id: "ledger_changed",
    verdict: Verdict::Block,
    remedy: "Take this file out of the change. If the folder is your own, set `ledger.path` to another name.",
    check,
};

fn check<'a>(case: &Case<'a>) -> Result<Vec<Hit<'a>>> {
    let folder = case.change.config.ledger.path.as_bytes();
    let is_inside = |path: &[u8]| path.strip_prefix(folder).is_some_and(|rest| rest.starts_with(b"/"));
    Ok(case.touching(is_inside, "This is in the ledger's folder, which only a release writes"))
}
