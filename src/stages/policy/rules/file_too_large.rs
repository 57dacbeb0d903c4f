//! An added or edited file above `policy.max_file_bytes`.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::{Case, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    id: "file_too_large",
    verdict: Verdict::Block,
    remedy: "Keep the file outside the repository, or raise `policy.max_file_bytes` on the default branch first.",
    check,
};

fn check<'a>(case: &Case<'a>) -> Result<Vec<Hit<'a>>> {
    let Some(limit) = case.change.config.policy.max_file_bytes else { return Ok(Vec::new()) };
    Ok(case.each(|file| {
        let size = case.contents.new_side(file)?.size;
        (size > limit).then(|| format!("The file has {size} bytes, and the limit is {limit}"))
    }))
}
