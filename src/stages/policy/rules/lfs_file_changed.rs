//! Finds an added or edited Git LFS pointer.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "lfs_file_changed",
    verdict: Verdict::Review,
    remedy: "Check the file's content yourself, since that is what is released.",
    check,
};

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    let message = "A Git LFS file changed, and the policy's checks see only its pointer";
    Ok(input.hits_from(|file| input.contents.new_side(file)?.is_lfs_pointer.then_some(message)))
}
