//! Finds a file that is binary now, and was absent or text before.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "new_binary",
    verdict: Verdict::Review,
    remedy: "Check where it came from, or build it from source instead.",
    check,
};

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    Ok(input.hits_from(|file| {
        let new = input.contents.new_side(file).filter(|new| new.is_binary)?;
        let was_binary = input.contents.of(&file.old_blob).is_some_and(|old| old.is_binary);
        (!was_binary)
            .then(|| format!("This is a new binary file of {} bytes, and no diff can show what it holds", new.size))
    }))
}
