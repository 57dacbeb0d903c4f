//! Finds a file that has gained the executable bit.

use crate::evidence::{Result, Verdict};
use crate::repo::mode;
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "new_executable",
    verdict: Verdict::Review,
    remedy: "Check what runs it. If nothing should, clear the bit with `git update-index --chmod=-x`.",
    check,
};

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    Ok(input.hits_from(|file| {
        (file.mode == mode::EXECUTABLE && file.old_mode != mode::EXECUTABLE).then_some("The file is newly executable")
    }))
}
