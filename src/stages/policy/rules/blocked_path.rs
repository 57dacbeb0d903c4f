//! A path that `policy.block` names.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::{Case, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    id: "blocked_path",
    verdict: Verdict::Block,
    remedy: "Take this file out of the change, or change `policy.block` on the default branch first.",
    check,
};

fn check<'a>(case: &Case<'a>) -> Result<Vec<Hit<'a>>> {
    Ok(case.touching(|path| case.change.config.policy.block.matches(path), "This path is listed in `policy.block`"))
}
