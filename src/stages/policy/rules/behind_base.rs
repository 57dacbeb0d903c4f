//! A head that lacks commits of its base. The head is what is deployed.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::{Case, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    id: "behind_base",
    verdict: Verdict::Review,
    remedy: "Merge or rebase on the base, or accept that this release leaves those commits out.",
    check,
};

fn check<'a>(case: &Case<'a>) -> Result<Vec<Hit<'a>>> {
    Ok(match case.change.behind_by {
        0 => Vec::new(),
        1 => vec![Hit::whole("The head is 1 commit behind its base")],
        count => vec![Hit::whole(format!("The head is {count} commits behind its base"))],
    })
}
