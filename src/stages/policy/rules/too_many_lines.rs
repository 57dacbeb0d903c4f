//! More added and removed lines than `policy.max_lines`.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::{Case, Change, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    id: "too_many_lines",
    verdict: Verdict::Block,
    remedy: "Split the change, or raise `policy.max_lines` on the default branch first.",
    check,
};

fn check<'a>(case: &Case<'a>) -> Result<Vec<Hit<'a>>> {
    let Change { repo, config, scope, head, .. } = case.change;
    let Some(limit) = config.policy.max_lines else { return Ok(Vec::new()) };
    let merge_base = Some(scope.merge_base.as_str()).filter(|commit| !commit.is_empty());
    let count = repo.changed_lines(merge_base, head, |blob| !case.contents.of(blob).is_some_and(|it| it.is_binary))?;
    Ok(Vec::from_iter((count > limit).then(|| Hit::whole(format!("{count} lines changed, and the limit is {limit}")))))
}
