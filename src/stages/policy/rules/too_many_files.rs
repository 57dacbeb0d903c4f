//! More changed files than `policy.max_files`.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::{Case, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    id: "too_many_files",
    verdict: Verdict::Block,
    remedy: "Split the change, or raise `policy.max_files` on the default branch first.",
    check,
};

fn check<'a>(case: &Case<'a>) -> Result<Vec<Hit<'a>>> {
    let count = case.change.scope.files.len() as u64;
    let exceeded = case.change.config.policy.max_files.filter(|limit| count > *limit);
    Ok(Vec::from_iter(exceeded.map(|limit| Hit::whole(format!("{count} files changed, and the limit is {limit}")))))
}
