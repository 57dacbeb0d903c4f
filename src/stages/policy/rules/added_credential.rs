//! Finds a credential that a file did not hold before, or one in a new file's name.

use bstr::ByteSlice;

use crate::evidence::{ChangeKind, FileChange, RepoPath, Result, Verdict, find_credentials};
use crate::repo::mode;
use crate::stages::policy::credential_counts::CredentialCounts;
use crate::stages::policy::files::{new_blob, old_blob};
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};
use crate::stages::policy::windows::each_window;

pub(in crate::stages::policy) const RULE: PolicyRule = PolicyRule {
    id: "added_credential",
    verdict: Verdict::Block,
    remedy: "Revoke it, since it is in the git history now, and then remove it. If it is only test data, list the \
             file in `policy.allow_credentials`.",
    check,
};

const MAX_PER_FILE: u64 = 10;
const MAX_MASKS: usize = 10_000;
const MIN_MASK_BYTES: usize = 16;

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    let allowed = |path: &RepoPath| input.change.config.policy.allow_credentials.matches(&path.0);
    let mut hits = Vec::new();
    let mut sides = Vec::new();
    for file in input.files().filter(|file| file.mode != mode::ABSENT && !allowed(&file.path)) {
        if matches!(file.status, ChangeKind::Added | ChangeKind::Renamed) {
            hits.extend(hits_in_name(input, file));
        }
        let Some(new) = new_blob(file) else { continue };
        if file.old_path.as_ref().is_some_and(allowed) {
            // The file left `allow_credentials`, so all that it holds counts as added.
            sides.push(FileSide::New(new, file));
        } else if input.contents.new_side(file).is_some_and(|new| new.has_credential) {
            sides.extend(old_blob(file).map(FileSide::Old));
            sides.push(FileSide::New(new, file));
        }
    }
    hits.extend(hits_in_contents(input, &sides)?);
    Ok(hits)
}

/// A blob to search. A file's old side, where it counts, comes right before its new side.
enum FileSide<'a> {
    Old(&'a str),
    New(&'a str, &'a FileChange),
}

fn hits_in_name<'a>(input: &RuleInput, file: &'a FileChange) -> Vec<Hit<'a>> {
    let mut hits = Vec::new();
    for found in find_credentials(&file.path.0, 0) {
        let value = &file.path.0[found.at];
        keep_for_masking(input, value);
        if !file.old_path.as_ref().is_some_and(|old| old.0.contains_str(value)) {
            hits.push(Hit::on_file(file, format!("The file's name holds {}", found.kind)));
        }
    }
    hits
}

fn hits_in_contents<'a>(input: &RuleInput, sides: &[FileSide<'a>]) -> Result<Vec<Hit<'a>>> {
    let blobs: Vec<&str> = sides.iter().map(|(FileSide::Old(blob) | FileSide::New(blob, _))| *blob).collect();
    let mut hits = Vec::new();
    let mut old = CredentialCounts::default();
    let mut buffer = Vec::new();
    input.change.repo.read_blobs(&blobs, |index, _, blob| {
        let FileSide::New(_, file) = sides[index] else {
            return each_window(blob, &mut buffer, |window| window.each_credential(|_, _, value| old.add(value)));
        };
        let mut old = std::mem::take(&mut old);
        let mut count = 0;
        each_window(blob, &mut buffer, |window| {
            window.each_credential(|line, kind, value| {
                if old.take(value) {
                    return;
                }
                keep_for_masking(input, value);
                count += 1;
                if count <= MAX_PER_FILE {
                    hits.push(Hit { line: Some(line), ..Hit::on_file(file, format!("This line adds {kind}")) });
                }
            });
        })?;
        if count > MAX_PER_FILE {
            hits.push(Hit::on_file(file, format!("The file adds {} more credentials", count - MAX_PER_FILE)));
        }
        Ok(())
    })?;
    Ok(hits)
}

/// Notes a value to mask in later output. A private key is noted line by line, as a program would print it.
pub(super) fn keep_for_masking(input: &RuleInput, value: &[u8]) {
    let value = String::from_utf8_lossy(value).replace("\\n", "\n");
    let is_key = value.starts_with('-');
    let parts = value.split(|letter: char| is_key && !letter.is_ascii_alphanumeric() && !"+/=".contains(letter));
    let mut masks = input.credentials.borrow_mut();
    let room = MAX_MASKS.saturating_sub(masks.len());
    masks.extend(parts.filter(|part| part.len() >= MIN_MASK_BYTES).take(room).map(str::to_owned));
}
