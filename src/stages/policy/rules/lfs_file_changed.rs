//! A Git LFS pointer.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::{Case, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    id: "lfs_file_changed",
    verdict: Verdict::Review,
    remedy: "If a step needs the real file, have it fetch the object and check it against the pointer's `oid`.",
    check,
};

fn check<'a>(case: &Case<'a>) -> Result<Vec<Hit<'a>>> {
    let message = "A Git LFS file changed. The audit, gates, builds and deploy steps see the pointer, not its content";
    Ok(case.each(|file| case.contents.new_side(file)?.is_lfs_pointer.then_some(message)))
}
