//! Finds the landings that a restore took out of an environment.
//!
//! Whoever approved such a landing before did not know what the restore showed, so it needs a new approval to return.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::judge::Judge;
use super::landing::Landing;
use super::releases::Releases;
use crate::evidence::{CommitId, Deployed, Intent, Receipt, Result};
use crate::github::GitHub;
use crate::ledger::View;
use crate::release::live::Archive;
use crate::support::blocking;

pub(super) fn is_restore(release: &Receipt) -> bool {
    release.plan.as_ref().is_some_and(|plan| matches!(plan.intent, Intent::Restore { .. }))
}

/// Reads an environment's restores since a time, and those whose work the ledger still knows to be out.
pub(super) async fn read(archive: &Archive, view: &View, since: Timestamp) -> Result<Vec<Receipt>> {
    let mut restores = BTreeMap::new();
    let mut releases = Releases::of(archive, view);
    while let Some(release) = releases.next(since).await? {
        if is_restore(&release) {
            restores.insert(release.digest.clone(), release);
        }
    }
    // These may lie further back than the walk goes.
    for known in &view.state.restored_away {
        restores.insert(known.restore.clone(), archive.receipt(view, &known.restore).await?);
    }
    Ok(restores.into_values().collect())
}

/// Notes on each landing when one of these restores last took it out.
pub(super) async fn mark(judge: &Judge<'_>, restores: &[Receipt], landings: &mut [Landing]) -> Result<()> {
    if restores.is_empty() {
        return Ok(());
    }
    // A landing that the branch has reverted does not return.
    let (files, edits) = (judge.files.clone(), Vec::from_iter(landings.iter().map(Landing::edit)));
    let are_reverted = blocking(move || files.are_reverted(&edits)).await?;
    for restore in restores {
        let replaced = ReplacedWork::read(judge.github, restore).await?;
        for (landing, is_reverted) in landings.iter_mut().zip(&are_reverted) {
            // A restore to a pull request's own release keeps its work, under other commits than those of its merge.
            if !is_reverted && replaced.has(landing) && !judge.is_held_by(landing, &restore.subject.commit).await? {
                landing.restored_away_at = landing.restored_away_at.max(Some(restore.ended_at));
            }
        }
    }
    Ok(())
}

/// What was live before a restore, and is not in the commit that it went back to.
struct ReplacedWork {
    pull_requests: Vec<u64>,
    commits: BTreeSet<CommitId>,
    /// Whether GitHub listed every such commit.
    is_complete: bool,
}

impl ReplacedWork {
    async fn read(github: &GitHub, restore: &Receipt) -> Result<Self> {
        let components = restore.plan.iter().flat_map(|plan| &plan.components);
        let releases: Vec<&Deployed> = components.filter_map(|component| restore.before.get(&component.name)).collect();
        let pull_requests = releases.iter().filter_map(|release| release.pull_request).collect();
        let heads: BTreeSet<&CommitId> = releases.iter().map(|release| &release.commit).collect();

        let mut work = Self { pull_requests, commits: BTreeSet::new(), is_complete: true };
        for head in heads {
            let history = github.history(&restore.subject.commit, head).await?.unwrap_or_default();
            work.is_complete &= history.is_complete;
            work.commits.extend(history.commits);
        }
        Ok(work)
    }

    /// Tells whether a landing may be part of this work.
    fn has(&self, landing: &Landing) -> bool {
        !self.is_complete
            || landing.pull_number().is_some_and(|number| self.pull_requests.contains(&number))
            || landing.commits.iter().any(|commit| self.commits.contains(&commit.id))
    }
}
