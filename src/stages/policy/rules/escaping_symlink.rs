//! Finds a link that leads out of the repository, and that this change wrote, moved or redirected.

use std::collections::HashSet;

use crate::evidence::{RepoPath, Result, Verdict};
use crate::repo::mode;
use crate::stages::links::{Links, read_targets};
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "escaping_symlink",
    verdict: Verdict::Block,
    remedy: "Point the link at a relative path inside the repository, or have a step create it.",
    check,
};

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    // Only a change to some link can alter where any link leads.
    let changed: Vec<_> =
        input.files().filter(|file| file.mode == mode::SYMLINK || file.old_mode == mode::SYMLINK).collect();
    if changed.is_empty() {
        return Ok(Vec::new());
    }
    let mut links = Vec::new();
    input.change.repo.walk(input.change.head, |entry| {
        if entry.mode == mode::SYMLINK {
            links.push((entry.path.to_owned(), entry.id.to_owned()));
        }
    })?;
    let were_links = changed.iter().filter(|file| file.old_mode == mode::SYMLINK);
    let blobs = links.iter().map(|(_, blob)| blob).chain(were_links.clone().map(|file| &file.old_blob));
    let targets = read_targets(input.change.repo, &Vec::from_iter(blobs.map(String::as_str)))?;
    let (targets, old_targets) = targets.split_at(links.len());
    let now = Links(links.iter().zip(targets).map(|((path, _), target)| (&path[..], &target[..])).collect());

    let written: HashSet<&[u8]> = changed.iter().map(|file| &file.path.0[..]).collect();
    let mut before = Links(now.0.clone());
    before.0.retain(|path, _| !written.contains(path));
    let old_paths = were_links.map(|file| &file.old_path.as_ref().unwrap_or(&file.path).0[..]);
    before.0.extend(old_paths.zip(old_targets.iter().map(Vec::as_slice)));

    let mut hits = Vec::new();
    for path in now.0.keys().filter(|path| now.escapes(path)) {
        let message = if written.contains(path) {
            "This symbolic link leads out of the repository"
        } else if before.escapes(path) {
            continue;
        } else {
            "This symbolic link now leads out of the repository, because another link changed"
        };
        hits.push(Hit { path: Some(RepoPath(path.to_vec())), line: Some(1), ..Hit::on_change(message) });
    }
    Ok(hits)
}
