//! A file that can now be run.

use crate::evidence::{Result, Verdict};
use crate::repo::mode;
use crate::stages::policy::{Case, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    id: "new_executable",
    verdict: Verdict::Review,
    remedy: "Check what runs it. If nothing should, clear the bit with `git update-index --chmod=-x`.",
    check,
};

fn check<'a>(case: &Case<'a>) -> Result<Vec<Hit<'a>>> {
    Ok(case.each(|file| {
        (file.mode == mode::EXECUTABLE && file.old_mode != mode::EXECUTABLE).then_some("The file is newly executable")
    }))
}
