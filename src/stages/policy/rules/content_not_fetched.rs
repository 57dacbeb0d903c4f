//! Submodules and Git LFS files that the change leaves alone. A release would ship their stubs, and verify them too.

use crate::evidence::{Result, Verdict};
use crate::repo::mode;
use crate::stages::policy::{Case, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    id: "content_not_fetched",
    verdict: Verdict::Review,
    remedy: "If a step needs that content, have its `setup` fetch it. If none does, add this rule to `policy.disable`.",
    check,
};

fn check<'a>(case: &Case<'a>) -> Result<Vec<Hit<'a>>> {
    let holds = |file: &str, text: &str| -> Result<bool> {
        let content = case.change.repo.read_file(case.change.head, file)?;
        Ok(content.is_some_and(|content| memchr::memmem::find(&content, text.as_bytes()).is_some()))
    };
    // Where one of them changed, its own rule has said the same.
    let changed_submodule = case.files().any(|file| file.mode == mode::SUBMODULE || file.path.0 == b".gitmodules");
    let changed_pointer = case.files().any(|file| case.contents.new_side(file).is_some_and(|side| side.is_lfs_pointer));
    let mut hits = Vec::new();
    if !changed_submodule && holds(".gitmodules", "[submodule")? {
        hits.push(Hit::whole("The repository has submodules, and every step sees them as empty folders"));
    }
    if !changed_pointer && holds(".gitattributes", "filter=lfs")? {
        hits.push(Hit::whole("The repository uses Git LFS, and every step sees pointers in place of those files"));
    }
    Ok(hits)
}
