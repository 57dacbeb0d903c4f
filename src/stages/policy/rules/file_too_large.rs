//! Finds an added or edited file above `policy.max_file_bytes`.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "file_too_large",
    verdict: Verdict::Block,
    remedy: "Keep the file outside the repository, or raise `policy.max_file_bytes` on the default branch first.",
    check,
};

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    let Some(limit) = input.change.config.policy.max_file_bytes else { return Ok(Vec::new()) };
    Ok(input.hits_from(|file| {
        let size = input.contents.new_side(file)?.size;
        (size > limit).then(|| format!("The file has {size} bytes, and `policy.max_file_bytes` allows {limit}"))
    }))
}
