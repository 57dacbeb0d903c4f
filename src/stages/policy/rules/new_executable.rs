//! Finds a file that has gained the executable bit.

use crate::evidence::{Result, Verdict};
use crate::repo::mode;
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "new_executable",
    verdict: Verdict::Review,
    remedy: "Check what runs it. If nothing should, run `git update-index --chmod=-x` on it, and commit that.",
    check,
};

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    Ok(input.hits_from(|file| {
        (file.mode == mode::EXECUTABLE && file.old_mode != mode::EXECUTABLE)
            .then_some("This change makes the file executable")
    }))
}
