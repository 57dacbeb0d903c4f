//! Finds a change to a submodule's commit, or to the list of where submodules come from.

use crate::evidence::{Result, Verdict, short};
use crate::repo::mode;
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};
use crate::stages::scope::paths_of;

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "submodule_changed",
    verdict: Verdict::Review,
    remedy: "Read the submodule's own commits. They are released, and the policy's checks do not see them.",
    check,
};

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    Ok(input.hits_from(|file| match (file.old_mode == mode::SUBMODULE, file.mode == mode::SUBMODULE) {
        (true, true) => {
            Some(format!("A submodule went from commit {} to commit {}", short(&file.old_blob), short(&file.blob)))
        }
        (false, true) => Some(format!("A submodule was added at commit {}", short(&file.blob))),
        (true, false) => Some("A submodule was removed".into()),
        (false, false) => {
            paths_of(file).any(|path| path.0 == b".gitmodules").then(|| "The list of submodules changed".into())
        }
    }))
}
