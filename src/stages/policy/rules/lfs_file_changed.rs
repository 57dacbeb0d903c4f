//! Finds an added or edited Git LFS pointer.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "lfs_file_changed",
    verdict: Verdict::Review,
    remedy: "If a step needs the real file, have it fetch the object and check it against the pointer's `oid`.",
    check,
};

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    let message = "A Git LFS file changed. The audit, gates, builds and deploy steps see the pointer, not its content";
    Ok(input.hits_from(|file| input.contents.new_side(file)?.is_lfs_pointer.then_some(message)))
}
