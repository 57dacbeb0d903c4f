//! Finds the releases of a commit or a tag, for `ledger show`.

use std::collections::BTreeSet;

use super::locate::Found;
use super::summary::{Listed, each_receipt};
use super::trace::{Relation, Role, Trace};
use crate::config::same_name;
use crate::evidence::{CommitId, Outcome, Reason, Result};
use crate::ledger::Kind;
use crate::support::is_hex;

/// Git abbreviates an id to no fewer digits than this, unless it is told to.
const MIN_DIGITS: usize = 7;

/// A receipt that has to do with the commit.
pub(super) struct Mention {
    pub(super) sequence: u64,
    pub(super) environment: String,
    pub(super) outcome: Outcome,
    pub(super) relation: Relation,
}

/// Lists the receipts of the commit that `prefix` begins, of the pull requests that had the same files, and of the
/// releases that first brought it, oldest first. A pull request is released before its merge commit exists.
pub(super) fn mentions(found: &Found, prefix: &str, environment: Option<&str>) -> Result<Vec<Mention>> {
    let mut mentions = Vec::new();
    let Some(commit) = whole_id(found, prefix)? else { return Ok(mentions) };
    let mut trace = Trace::of_commit(&found.repo, &commit)?;
    let tree = found.repo.tree_of(&commit).ok();
    each_receipt(&found.ledger, |Listed { entry, kind, receipt, .. }| {
        let has_same_files = receipt.pull_request.is_some()
            && !receipt.is_teardown()
            && receipt.plan.as_ref().is_some_and(|plan| Some(&plan.tree) == tree.as_ref());
        let by_files = has_same_files.then_some(Relation { role: Role::Own, inferred: true });
        if kind != Kind::Watch
            && let Some(relation) = trace.follow(&receipt)?.or(by_files)
            && environment.is_none_or(|name| same_name(name, &receipt.environment))
        {
            let (environment, outcome) = (receipt.environment, receipt.outcome);
            mentions.push(Mention { sequence: entry.sequence, environment, outcome, relation });
        }
        Ok(())
    })?;
    Ok(mentions)
}

/// Picks the receipt to explain for a tag: its newest verified release, or else its newest attempt.
pub(super) fn best_of_tag(found: &Found, tag: &str, environment: Option<&str>) -> Result<Option<u64>> {
    let mut best = None;
    each_receipt(&found.ledger, |Listed { entry, receipt, .. }| {
        if receipt.tag.as_deref() == Some(tag) && environment.is_none_or(|name| same_name(name, &receipt.environment)) {
            best = best.max(Some((receipt.outcome == Outcome::Released, entry.sequence)));
        }
        Ok(())
    })?;
    Ok(best.map(|(_, sequence)| sequence))
}

/// Picks the receipt to explain. A deploy of that very commit comes first, then a verified release that lists the commit,
/// then a deploy of the same files, then any verified release, and then the newest.
pub(super) fn best(mentions: &[Mention]) -> Option<u64> {
    let rank = |mention: &&Mention| {
        let has_deployed = matches!(mention.outcome, Outcome::Released | Outcome::RolledBack | Outcome::Failed);
        let Relation { role, inferred } = mention.relation;
        let (is_own_deploy, is_released) = (role == Role::Own && has_deployed, mention.outcome == Outcome::Released);
        (is_own_deploy && !inferred, is_released && !inferred, is_own_deploy, is_released, mention.sequence)
    };
    let releases = mentions.iter().filter(|mention| mention.relation.role != Role::RestoresAway);
    releases.max_by_key(rank).map(|mention| mention.sequence)
}

/// Completes an abbreviated id from the clone or the ledger, since a squashed pull request's head is in no branch.
fn whole_id(found: &Found, prefix: &str) -> Result<Option<CommitId>> {
    if prefix.len() < MIN_DIGITS || !is_hex(prefix) {
        return Ok(None);
    }
    let mut candidates = BTreeSet::from_iter(found.repo.resolve(prefix).ok().filter(|id| id.starts_with(prefix)));
    each_receipt(&found.ledger, |Listed { receipt, .. }| {
        let pulls = receipt.shipment.into_iter().flat_map(|shipment| shipment.pull_requests);
        let commits = pulls.filter_map(|pull| pull.merge_commit).chain([receipt.commit]);
        candidates.extend(commits.filter(|commit| commit.starts_with(prefix)));
        Ok(())
    })?;
    if candidates.len() > 1 {
        return Err(Reason::UsageInvalid.because(format!("several commits begin with {prefix}; give more digits")));
    }
    Ok(candidates.pop_first())
}
