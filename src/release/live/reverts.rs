//! Changes that were taken back: by the branch while their release waited, or from the environment by a restore.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::Read;

use bstr::ByteSlice;

use crate::evidence::{
    ChangeKind, CommitId, Deployed, Digest, Effect, FileChange, Finding, Reason, RepoPath, RestoredAway, Result, Scope,
    Verdict,
};
use crate::github::GitHub;
use crate::ledger::EnvironmentState;
use crate::release::change::Change;
use crate::repo::{Repo, mode};
use crate::stages::scope::{self, SourceRules};
use crate::support::blocking;

/// A larger file is not compared line by line, and counts as keeping the edit.
const MAX_TEXT_BYTES: u64 = 4 << 20;

/// Refuses a branch's release if the branch has since taken back a change that it would deploy.
///
/// A later edit of the same file is no revert. A file that is as it was before, or git's own "This reverts commit", is.
pub async fn check_not_reverted(
    github: &GitHub,
    change: &Change,
    rules: &SourceRules,
    scope: &Scope,
    tip: &CommitId,
) -> Result<()> {
    if !change.span.is_branch() || change.head() == tip {
        return Ok(());
    }
    let paths = scope.files.iter().flat_map(scope::paths_of).filter(|path| rules.is_source(&path.0)).cloned().collect();
    let edited = {
        let (change, tip) = (change.clone(), tip.clone());
        blocking(move || edited_since(&change, &paths, &tip)).await?
    };
    if edited.is_empty() {
        return Ok(());
    }
    let later = github.history(change.head(), tip).await?;
    let Some(later) = later.filter(|later| later.is_complete && change.history.is_complete) else {
        return Err(Reason::PlanOutdated.because(
            "The branch has changed this release's files since the plan was made, and GitHub does not list every \
             commit, so a revert cannot be ruled out. Approve the branch's newest run instead.",
        ));
    };
    let change = change.clone();
    match blocking(move || reverted_file(&change, &edited, &later.commits)).await? {
        None => Ok(()),
        Some(path) => Err(Reason::ChangeReverted.because(format!(
            "The branch has taken back this release's change to `{path}` since the plan was made. Approve the branch's \
             newest run instead."
        ))),
    }
}

/// Returns what the branch has done to any of `paths` between the release and its tip.
fn edited_since(change: &Change, paths: &HashSet<RepoPath>, tip: &CommitId) -> Result<Vec<FileChange>> {
    change.repo.fetch(&[tip])?;
    let mut edited = change.repo.diff(Some(change.head()), tip)?;
    edited.retain(|file| file.status != ChangeKind::Renamed && paths.contains(&file.path));
    Ok(edited)
}

/// Returns one of the `edited` files, if those edits or the `later` commits take back a change of the release.
fn reverted_file(change: &Change, edited: &[FileChange], later: &[CommitId]) -> Result<Option<RepoPath>> {
    let (repo, head, own) = (&change.repo, change.head(), &change.history.commits);
    let parent = repo.first_parent(head)?;
    let steps = Vec::from_iter(change.range.base.iter().chain(own).chain(&parent).chain([head]));
    repo.fetch(&steps)?;
    // Any version that a file had before the head is replaced on the way there, so neighbouring commits show them all.
    let at_tip: HashSet<_> = edited.iter().map(|file| (&file.path, &file.mode, &file.blob)).collect();
    for pair in steps.windows(2) {
        let replaced = repo.diff_paths(Some(pair[0]), pair[1])?;
        let is_back = |file: &FileChange| at_tip.contains(&(&file.path, &file.old_mode, &file.old_blob));
        if let Some(file) = replaced.iter().find(|file| is_back(file)) {
            return Ok(Some(file.path.clone()));
        }
    }
    repo.fetch(later)?;
    for commit in later {
        if repo.commits_reverted_by(commit)?.iter().any(|reverted| own.contains(reverted)) {
            return Ok(edited.first().map(|file| file.path.clone()));
        }
    }
    Ok(None)
}

/// Returns a finding for each restored-away change that a release brings back.
///
/// It also sets `effect.restored_away` to the restores that later plans must still be checked against. `is_main_line`
/// says whether this is a release of the default branch, and not of a pull request, a tag or another branch.
pub async fn returning_changes(
    state: &EnvironmentState,
    change: &Change,
    is_main_line: bool,
    rules: &SourceRules,
    planned: &[String],
    digest: &Digest,
    effect: &mut Effect,
) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for restore in &state.restored_away {
        let versions = || effect.versions.iter().filter(|(name, _)| planned.contains(name)).map(|(_, version)| version);
        let has_its_builds = versions().any(|version| {
            restore.build_recipes.contains(&version.recipe.builds)
                || version.builds.values().any(|build| restore.outputs.contains(&build.output))
        });
        let has_its_values = versions()
            .flat_map(|version| &version.recipe.values)
            .any(|(name, text)| restore.values.get(name).is_some_and(|texts| texts.contains(text)));
        if has_its_builds || has_its_values || has_its_files(restore, change, rules, planned).await? {
            findings.push(finding(restore));
        } else if !(change.span.is_branch() && (is_main_line || change.history.commits.contains(&restore.commit))) {
            // Only a release of the branch that had the change shows that the change is gone from it for good.
            effect.restored_away.push(restore.clone());
        }
    }
    if effect.is_restore {
        effect.restored_away.extend(taken_out(state, change.head(), planned, digest, effect));
    }
    Ok(findings)
}

/// Describes what the restore `digest` takes out of the environment.
fn taken_out(
    state: &EnvironmentState,
    restored_to: &CommitId,
    planned: &[String],
    digest: &Digest,
    effect: &Effect,
) -> Option<RestoredAway> {
    let commit = state.latest_commit()?.clone();
    let replaced: Vec<&Deployed> = planned.iter().filter_map(|name| Some(&state.verified(name)?.release)).collect();
    let before = || replaced.iter().filter_map(|release| release.version.as_ref());
    let mut outputs =
        BTreeSet::from_iter(before().flat_map(|version| version.builds.values().map(|build| &build.output)));
    let mut build_recipes = BTreeSet::from_iter(before().map(|version| &version.recipe.builds));
    for version in effect.versions.values() {
        outputs.retain(|output| version.builds.values().all(|build| build.output != **output));
        build_recipes.remove(&version.recipe.builds);
    }
    // Where the ledger does not say how the restored files were built, today's builds are not known to be the cause.
    if effect.versions.values().any(|version| !crate::evidence::is_sha256(&version.recipe.builds)) {
        build_recipes.clear();
    }
    Some(RestoredAway {
        restore: digest.clone(),
        commit,
        restored_to: restored_to.clone(),
        outputs: outputs.into_iter().cloned().collect(),
        build_recipes: build_recipes.into_iter().cloned().collect(),
        values: values_taken_out(state, planned, effect),
    })
}

/// Returns the values that a restored component had, and no longer has.
fn values_taken_out(
    state: &EnvironmentState,
    planned: &[String],
    effect: &Effect,
) -> BTreeMap<String, BTreeSet<String>> {
    let mut taken_out = BTreeMap::<String, BTreeSet<String>>::new();
    for component in planned {
        let before = state.verified(component).and_then(|live| live.release.version.as_ref());
        let (Some(before), Some(after)) = (before, effect.versions.get(component)) else { continue };
        for (name, text) in &before.recipe.values {
            if after.recipe.values.get(name) != Some(text) {
                taken_out.entry(name.clone()).or_default().insert(text.clone());
            }
        }
    }
    taken_out
}

/// Tells whether the head has any of the edits that a restore took out, in a component that is being deployed.
async fn has_its_files(
    restore: &RestoredAway,
    change: &Change,
    rules: &SourceRules,
    planned: &[String],
) -> Result<bool> {
    let (restore, change, rules, planned) = (restore.clone(), change.clone(), rules.clone(), planned.to_vec());
    blocking(move || {
        let repo = &change.repo;
        // If those commits are gone, nothing shows that the change does not return.
        if repo.fetch(&[&restore.commit, &restore.restored_to]).is_err() {
            return Ok(true);
        }
        let good = Some(&*restore.restored_to);
        let since_good = repo.diff_paths(good, change.head())?;
        let at_head: BTreeMap<&RepoPath, &FileChange> = since_good.iter().map(|file| (&file.path, file)).collect();
        for bad in repo.diff_paths(good, &restore.commit)?.iter().filter(|file| rules.is_source(&file.path.0)) {
            if let Some(now) = at_head.get(&bad.path)
                && scope::components_of(&rules.config, &bad.path).iter().any(|name| planned.contains(name))
                && keeps_edit(repo, bad, now)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    })
    .await
}

/// Tells whether `now` keeps any of the edit `bad`. Both are changes to the same good version of one file.
fn keeps_edit(repo: &Repo, bad: &FileChange, now: &FileChange) -> Result<bool> {
    if bad.blob == now.blob {
        return Ok(true);
    }
    let good = lines(repo, &bad.old_mode, &bad.old_blob)?;
    let (Some(good), Some(bad), Some(now)) =
        (good, lines(repo, &bad.mode, &bad.blob)?, lines(repo, &now.mode, &now.blob)?)
    else {
        return Ok(true);
    };
    let mut added = bad.difference(&good).peekable();
    if added.peek().is_some() {
        return Ok(added.any(|line| now.contains(line)));
    }
    Ok(good.difference(&bad).any(|removed| !now.contains(removed)))
}

/// Returns a file's distinct lines, or None if it is not text of a size that is compared.
fn lines(repo: &Repo, file_mode: &str, blob: &str) -> Result<Option<HashSet<Vec<u8>>>> {
    match file_mode {
        mode::ABSENT => return Ok(Some(HashSet::new())),
        mode::SUBMODULE => return Ok(None),
        _ => {}
    }
    let mut text = Vec::new();
    repo.read_blobs(&[blob], |_, _, content| content.take(MAX_TEXT_BYTES + 1).read_to_end(&mut text).map(drop))?;
    if text.len() as u64 > MAX_TEXT_BYTES || text.contains(&0) {
        return Ok(None);
    }
    Ok(Some(text.lines().map(|line| line.trim()).filter(|line| !line.is_empty()).map(<[u8]>::to_vec).collect()))
}

fn finding(restore: &RestoredAway) -> Finding {
    let message = format!(
        "The restore {} took the environment from commit {} back to commit {}. This release brings back what that \
         removed.",
        restore.restore.short(),
        restore.commit.short(),
        restore.restored_to.short()
    );
    Finding::new(
        "restored_change_returns",
        Verdict::Review,
        message,
        "Approve only if the fault that led to the restore has been fixed. Otherwise revert that change first.",
    )
}
