//! Finds submodules and Git LFS files that the change leaves alone, since a release would ship only their stubs.

use crate::evidence::{Result, Verdict};
use crate::repo::mode;
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "content_not_fetched",
    verdict: Verdict::Review,
    remedy: "If a step needs that content, have its `setup` fetch it. If none does, add this rule to `policy.disable`.",
    check,
};

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    let holds = |file: &str, text: &str| -> Result<bool> {
        let content = input.change.repo.read_file(input.change.head, file)?;
        Ok(content.is_some_and(|content| memchr::memmem::find(&content, text.as_bytes()).is_some()))
    };
    // A changed submodule or pointer has a finding of its own, which already says that steps lack the content.
    let changed_submodule = input.files().any(|file| file.mode == mode::SUBMODULE || file.path.0 == b".gitmodules");
    let changed_pointer =
        input.files().any(|file| input.contents.new_side(file).is_some_and(|side| side.is_lfs_pointer));
    let mut hits = Vec::new();
    if !changed_submodule && holds(".gitmodules", "[submodule")? {
        hits.push(Hit::on_change("The repository has submodules, and every step sees them as empty folders"));
    }
    if !changed_pointer && holds(".gitattributes", "filter=lfs")? {
        hits.push(Hit::on_change("The repository uses Git LFS, and every step sees pointers in place of those files"));
    }
    Ok(hits)
}
