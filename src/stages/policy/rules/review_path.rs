//! A path that `policy.review` names.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::{Case, Hit, Rule};

pub(super) const RULE: Rule =
    Rule { id: "review_path", verdict: Verdict::Review, remedy: "Read this file's change before approving.", check };

fn check<'a>(case: &Case<'a>) -> Result<Vec<Hit<'a>>> {
    Ok(case.touching(|path| case.change.config.policy.review.matches(path), "This path is listed in `policy.review`"))
}
