//! Finds a credential that one commit of the change added and a later one removed.
//!
//! Such a credential is not released, so it does not block. Anyone who can read the repository can still read it.

use std::collections::{BTreeSet, HashSet};

use super::added_credential::keep_for_masking;
use crate::config::DefaultRule;
use crate::evidence::{Result, Verdict};
use crate::repo::{CommitWithParents, FileEdit, mode};
use crate::stages::policy::contents::summarise;
use crate::stages::policy::credential_counts::CredentialCounts;
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};
use crate::stages::policy::windows::each_window;

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "credential_in_history",
    verdict: Verdict::Review,
    remedy: "Revoke any credential that was committed. If it is only test data, list the file in \
             `policy.allow_credentials`.",
    check,
};

/// Fetching single commits takes disproportionately long beyond this number, so only the newest are searched.
const MAX_COMMITS: usize = 1000;

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    // A team that has turned the search for credentials off means this part of it too.
    if input.change.config.policy.disable.contains(&DefaultRule::AddedCredential) {
        return Ok(Vec::new());
    }
    let commits = input.change.earlier_commits;
    let (unsearched, newest) = commits.split_at(commits.len().saturating_sub(MAX_COMMITS));
    let mut hits = Vec::new();
    if !unsearched.is_empty() {
        let message =
            format!("This change has over {MAX_COMMITS} commits, and the older ones were not searched for credentials");
        hits.push(Hit::on_change(message));
    }
    let edits = edits_with_credentials(input, newest)?;
    if !edits.is_empty() {
        let at_head = credentials_at_head(input, &edits)?;
        hits.extend(hits_in(input, &edits, at_head)?);
    }
    Ok(hits)
}

/// Lists the file versions of these commits that hold any credential, outside `allow_credentials`.
fn edits_with_credentials(input: &RuleInput, commits: &[CommitWithParents]) -> Result<Vec<FileEdit>> {
    let change = input.change;
    let mut edits = change.repo.edits_in(commits)?;
    // A version that the head still has is for `added_credential` to judge.
    let head_blobs: HashSet<&str> = input.files().map(|file| file.blob.as_str()).collect();
    edits.retain(|edit| !head_blobs.contains(edit.blob.as_str()));
    edits.retain(|edit| !change.config.policy.allow_credentials.matches(&edit.path.0));

    let blobs = Vec::from_iter(BTreeSet::from_iter(edits.iter().map(|edit| edit.blob.as_str())));
    let summaries = summarise(change.repo, &blobs, &HashSet::new())?;
    let with_credentials = blobs.into_iter().zip(summaries).filter(|(_, summary)| summary.has_credential);
    let with_credentials: HashSet<String> = with_credentials.map(|(blob, _)| blob.to_owned()).collect();
    edits.retain(|edit| with_credentials.contains(&edit.blob));
    Ok(edits)
}

/// Collects the credentials that the head still has in a changed file, or in a file that one of these edits wrote.
fn credentials_at_head(input: &RuleInput, edits: &[FileEdit]) -> Result<CredentialCounts> {
    let change = input.change;
    let changed = input.files().map(|file| &file.path);
    let paths: HashSet<&[u8]> = edits.iter().map(|edit| &edit.path).chain(changed).map(|path| &path.0[..]).collect();
    let mut blobs = BTreeSet::new();
    change.repo.walk(change.head, |entry| {
        let is_known_to_be_clean = input.contents.of(entry.id).is_some_and(|summary| !summary.has_credential);
        if !matches!(entry.mode, mode::FOLDER | mode::SUBMODULE) && paths.contains(entry.path) && !is_known_to_be_clean
        {
            blobs.insert(entry.id.to_owned());
        }
    })?;

    let mut credentials = CredentialCounts::default();
    let mut buffer = Vec::new();
    change.repo.read_blobs(&Vec::from_iter(blobs.iter().map(String::as_str)), |_, _, blob| {
        each_window(blob, &mut buffer, |window| window.each_credential(|_, _, value| credentials.add(value)))
    })?;
    Ok(credentials)
}

/// Returns a hit for each edit that adds a credential which is not in `known`. Each credential is reported only once.
fn hits_in<'a>(input: &RuleInput, edits: &[FileEdit], mut known: CredentialCounts) -> Result<Vec<Hit<'a>>> {
    // For each edit, the parents' versions of the file are read first, and then the new one. Only the new one has an owner.
    let (blobs, owners): (Vec<&str>, Vec<Option<&FileEdit>>) = edits
        .iter()
        .flat_map(|edit| {
            let parents = edit.parent_blobs.iter().map(|blob| (blob.as_str(), None));
            parents.chain([(edit.blob.as_str(), Some(edit))])
        })
        .unzip();

    let mut hits = Vec::new();
    let mut in_parents = CredentialCounts::default();
    let mut buffer = Vec::new();
    input.change.repo.read_blobs(&blobs, |index, _, blob| {
        let Some(edit) = owners[index] else {
            return each_window(blob, &mut buffer, |window| {
                window.each_credential(|_, _, value| in_parents.add(value))
            });
        };
        let in_parents = std::mem::take(&mut in_parents);
        let mut first_kind = None;
        let mut count = 0;
        each_window(blob, &mut buffer, |window| {
            window.each_credential(|_, kind, value| {
                if !in_parents.contains(value) && !known.contains(value) {
                    known.add(value);
                    keep_for_masking(input, value);
                    first_kind.get_or_insert(kind);
                    count += 1;
                }
            });
        })?;
        hits.extend(first_kind.map(|kind| hit(edit, kind, count)));
        Ok(())
    })?;
    Ok(hits)
}

fn hit<'a>(edit: &FileEdit, first_kind: &str, count: u64) -> Hit<'a> {
    let others = if count > 1 { format!(", and {} more", count - 1) } else { String::new() };
    let message = format!(
        "Commit {} added a credential to this file ({first_kind}{others}). A later commit removed it, but anyone who \
         can read the repository can still find it in the history",
        edit.commit.short()
    );
    Hit { path: Some(edit.path.clone()), ..Hit::on_change(message) }
}
