//! Finds a Git LFS pointer that has lost `filter=lfs`, and so would be released in place of its content.

use std::collections::{HashMap, HashSet};

use crate::evidence::{FileChange, RepoPath, Result, Verdict};
use crate::repo::folder_of_attributes;
use crate::stages::policy::contents::summarise;
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "lfs_attribute_lost",
    verdict: Verdict::Block,
    remedy: "Give it `filter=lfs` in `.gitattributes`, or commit the file's content in place of the pointer.",
    check,
};

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    let change = input.change;
    if !change.config.checkout.contents.lfs {
        return Ok(Vec::new());
    }
    let expected = paths_that_need_the_attribute(input)?;
    if expected.is_empty() {
        return Ok(Vec::new());
    }
    let filtered = change.repo.lfs_paths(change.head)?;
    let mut lost = Vec::new();
    change.repo.walk(change.head, |entry| {
        if entry.is_file() && expected.contains(entry.path) && !filtered.contains(entry.path) {
            lost.push((RepoPath(entry.path.to_vec()), entry.id.to_owned()));
        }
    })?;
    let blobs = Vec::from_iter(lost.iter().map(|(_, blob)| blob.as_str()));
    let summaries = summarise(change.repo, &blobs, &HashSet::new())?;
    let pointers = lost.into_iter().zip(summaries).filter(|(_, summary)| summary.is_lfs_pointer);
    let message = "A Git LFS pointer has lost `filter=lfs`, so it would be released in place of its content";
    Ok(pointers.map(|((path, _), _)| Hit { path: Some(path), ..Hit::on_change(message) }).collect())
}

/// Returns where the head has the files that had `filter=lfs`, if the change can have taken that away. A first release
/// has nothing to compare with, so there every pointer counts.
fn paths_that_need_the_attribute(input: &RuleInput) -> Result<HashSet<Vec<u8>>> {
    let Some(base) = &input.change.scope.merge_base else {
        let is_pointer = |file: &&FileChange| input.contents.new_side(file).is_some_and(|new| new.is_lfs_pointer);
        return Ok(input.files().filter(is_pointer).map(|file| file.path.0.clone()).collect());
    };
    let moves: HashMap<&Vec<u8>, &Vec<u8>> =
        input.files().filter_map(|file| Some((&file.old_path.as_ref()?.0, &file.path.0))).collect();
    if moves.is_empty() && input.files().all(|file| folder_of_attributes(&file.path.0).is_none()) {
        return Ok(HashSet::new());
    }
    let at_head = |path: Vec<u8>| moves.get(&path).map(|moved| moved.to_vec()).unwrap_or(path);
    Ok(input.change.repo.lfs_paths(base)?.into_iter().map(at_head).collect())
}
