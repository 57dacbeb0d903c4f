//! A file that is binary now, and was absent or text before.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::{Case, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    id: "new_binary",
    verdict: Verdict::Review,
    remedy: "Check where it came from, since no diff shows it. Prefer building it from source.",
    check,
};

fn check<'a>(case: &Case<'a>) -> Result<Vec<Hit<'a>>> {
    Ok(case.each(|file| {
        let new = case.contents.new_side(file).filter(|new| new.is_binary)?;
        let was_binary = case.contents.of(&file.old_blob).is_some_and(|old| old.is_binary);
        (!was_binary).then(|| format!("A new binary file of {} bytes", new.size))
    }))
}
