//! The files that are derived from the entries, so that nobody has to read them all.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::component::{ComponentState, Verified};
use super::entry::{FIRST_FORMAT, Kind, parse_versioned};
use crate::evidence::{
    CommitId, Deployed, Digest, EntryRef, Holder, Outcome, Receipt, RestoredAway, RunAttempt, Subject, Target,
};

/// `head.json`: where the chain ends, and enough about the whole ledger to write its README.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Head {
    /// The newest format that any entry has.
    pub(super) format: u32,
    /// None only before the first entry, when there is no such file.
    pub(super) last: Option<EntryRef>,
    /// By the key that names the target's files. A preview is here until it is torn down.
    pub(super) environments: BTreeMap<String, Overview>,
    /// Newest first.
    pub(super) recent: Vec<Recent>,
    /// The branch that was created for this ledger, whose root README is therefore ours to rewrite.
    pub(super) own_branch: Option<String>,
    /// The keys of the environments that have ever had a preview.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) with_previews: BTreeSet<String>,
}

impl Head {
    pub(super) fn empty() -> Self {
        Self {
            format: FIRST_FORMAT,
            last: None,
            environments: BTreeMap::new(),
            recent: Vec::new(),
            own_branch: None,
            with_previews: BTreeSet::new(),
        }
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<Self, String> {
        let head = parse_versioned(bytes, |head: &Self| head.format)?;
        if head.length() == 0 { Err("names no last entry".into()) } else { Ok(head) }
    }

    pub(super) fn length(&self) -> u64 {
        self.last.as_ref().map_or(0, |last| last.sequence)
    }
}

/// One of the latest receipts, as the README lists it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Recent {
    pub(super) sequence: u64,
    pub(super) kind: Kind,
    pub(super) time: Timestamp,
    pub(super) environment: String,
    pub(super) outcome: Outcome,
    pub(super) commit: CommitId,
    pub(super) pull_request: Option<u64>,
    pub(super) approver: Option<String>,
}

/// An environment in a few lines.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    pub environment: String,
    /// The pull request whose preview this is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pull_request: Option<u64>,
    /// The last entry that changed its state.
    pub sequence: u64,
    /// The `started` entry that holds its lock.
    pub locked_by: Option<u64>,
    /// Newest first.
    pub live: Vec<Live>,
    /// The components that are being deployed, whose last deploy did not verify, or that have drifted.
    pub unknown: Vec<String>,
    /// Those of them that have drifted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub drifted: Vec<String>,
}

/// The components that one release left live.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Live {
    pub components: Vec<String>,
    pub receipt: u64,
    pub digest: Digest,
    pub commit: CommitId,
    pub pull_request: Option<u64>,
    pub approver: String,
    pub at: Timestamp,
}

/// What the state of a preview has, beside what that of any environment has.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    pub pull_request: u64,
    /// The `started` entry of its latest deploy, whose grant covers its teardown.
    pub deploy: EntryRef,
}

/// What the ledger knows of one environment, or of one preview in it, now.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct EnvironmentState {
    /// As its latest deploy spelt it.
    pub environment: String,
    /// The last entry that changed this state.
    pub sequence: u64,
    pub lock: Option<Lock>,
    pub components: BTreeMap<String, ComponentState>,
    /// By pull request number, or `branch`: the newest run that has started a deploy here.
    pub(super) runs: BTreeMap<String, Run>,
    /// The newest run that was dropped from `runs` for want of room, while it could still matter.
    pub(super) forgotten_run: Option<u64>,
    /// What the latest restores took out, until a release shows that it is gone for good or brings it back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub restored_away: Vec<RestoredAway>,
    /// Set for a preview, from the start of its first deploy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub preview: Option<Preview>,
}

/// The deploy that holds an environment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lock {
    pub started: EntryRef,
    pub since: Timestamp,
    pub digest: Digest,
    pub tree: String,
    pub subject: Subject,
    pub holder: Holder,
    pub approver: String,
}

impl Lock {
    /// Returns the run and attempt of the job that holds it.
    pub fn run(&self) -> RunAttempt {
        self.holder.run.unwrap_or(RunAttempt { id: self.subject.run_id, attempt: self.subject.run_attempt })
    }
}

/// The newest run of a pull request, or of the branches, that started a deploy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Run {
    pub(super) run_id: u64,
    pub(super) at: Timestamp,
}

pub(super) fn run_key(pull_request: Option<u64>) -> String {
    pull_request.map_or_else(|| "branch".into(), |number| number.to_string())
}

impl EnvironmentState {
    /// Returns the source of each component whose state is known. One that is being deployed is not known.
    #[cfg(test)]
    pub fn live(&self) -> BTreeMap<String, String> {
        self.known().map(|(name, verified)| (name.clone(), verified.release.content.clone())).collect()
    }

    /// Returns a component's last verified release, whether or not it is known to be live.
    pub fn verified(&self, component: &str) -> Option<&Verified> {
        self.components.get(component)?.verified.as_ref()
    }

    /// Returns each component that has a verified release, with the last one.
    pub fn all_verified(&self) -> impl Iterator<Item = (&String, &Verified)> {
        self.components.iter().filter_map(|(name, state)| Some((name, state.verified.as_ref()?)))
    }

    pub fn last_verified(&self) -> BTreeMap<String, Deployed> {
        self.all_verified().map(|(name, verified)| (name.clone(), verified.release.clone())).collect()
    }

    /// Returns the environment's latest verified release.
    pub fn latest_release(&self) -> Option<&Deployed> {
        self.all_verified().map(|(_, verified)| verified).max_by_key(|it| it.order()).map(|it| &it.release)
    }

    pub fn latest_commit(&self) -> Option<&CommitId> {
        self.latest_release().map(|release| &release.commit)
    }

    /// A later run of the same pull request, or for a run on a branch any later run, that has started a deploy here.
    /// Where that may have been forgotten, the answer is the newest forgotten run.
    pub fn newer_run(&self, subject: &Subject) -> Option<u64> {
        let remembered = match subject.pull_request {
            Some(_) => self.runs.get(&run_key(subject.pull_request)).map(|run| run.run_id),
            None => self.runs.values().map(|run| run.run_id).chain(self.forgotten_run).max(),
        };
        remembered.or(self.forgotten_run).filter(|run_id| *run_id > subject.run_id)
    }

    /// Returns the components that `watch` found to have drifted, and that nothing has put right since.
    pub fn drifted(&self) -> Vec<String> {
        self.components.iter().filter(|(_, state)| state.drift.is_some()).map(|(name, _)| name.clone()).collect()
    }

    /// Returns the components that are unknown because of a deploy, and not because they have drifted.
    pub fn unsettled(&self) -> Vec<String> {
        let unsettled = self.components.iter().filter(|(_, state)| !state.known && state.drift.is_none());
        unsettled.map(|(name, _)| name.clone()).collect()
    }

    /// Returns the `started` entry of the latest deploy that touched one of today's components.
    pub fn latest_deploy(&self) -> Option<u64> {
        self.components.values().map(|state| state.last_deploy.started).max()
    }

    /// Returns the releases that a rollback may have gone back to since the entry `after`. For each later deploy of
    /// these components, that is the newest verified release among those that it was the last to take on.
    ///
    /// The latest deploy alone would not do, since it may have been refused before its first step.
    pub fn rolled_back_to(&self, components: &[String], after: u64) -> Vec<&Verified> {
        let states = components.iter().filter_map(|name| self.components.get(name));
        let deploys = states.filter_map(|state| Some((state.last_deploy.started, state.verified.as_ref()?)));
        let mut later = Vec::from_iter(deploys.filter(|(started, _)| *started > after));
        later.sort_by_key(|(started, verified)| (*started, Reverse(verified.order())));
        later.dedup_by_key(|(started, _)| *started);
        later.into_iter().map(|(_, verified)| verified).collect()
    }

    /// Gives a live release's receipt the values that it has now, since a rollback or a shared step may have captured others.
    pub fn with_present_values(&self, mut receipt: Receipt) -> Receipt {
        let components = self.all_verified().filter(|(_, live)| live.release.digest == receipt.digest);
        if let Some(deployment) = &mut receipt.deployment {
            deployment.values.extend(components.flat_map(|(_, live)| live.recaptured.clone()));
        }
        receipt
    }

    /// Returns the environment, or the preview in it, that this is the state of.
    pub fn target(&self) -> Target {
        let pull_request = self.preview.as_ref().map(|preview| preview.pull_request);
        Target { pull_request, ..Target::shared(&self.environment) }
    }

    pub fn overview(&self) -> Overview {
        let mut by_receipt = BTreeMap::new();
        for (name, Verified { receipt, release, .. }) in self.known() {
            let live = by_receipt.entry(receipt.sequence).or_insert_with(|| Live {
                components: Vec::new(),
                receipt: receipt.sequence,
                digest: release.digest.clone(),
                commit: release.commit.clone(),
                pull_request: release.pull_request,
                approver: release.approver.clone(),
                at: release.at,
            });
            live.components.push(name.clone());
        }
        Overview {
            environment: self.environment.clone(),
            pull_request: self.target().pull_request,
            sequence: self.sequence,
            locked_by: self.lock.as_ref().map(|lock| lock.started.sequence),
            live: by_receipt.into_values().rev().collect(),
            drifted: self.drifted(),
            unknown: self.components.iter().filter(|(_, state)| !state.known).map(|(name, _)| name.clone()).collect(),
        }
    }

    fn known(&self) -> impl Iterator<Item = (&String, &Verified)> {
        let known = self.components.iter().filter(|(_, state)| state.known);
        known.filter_map(|(name, state)| Some((name, state.verified.as_ref()?)))
    }
}

/// The digests that share their first twelve digits: nearly always one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct DigestIndex {
    pub(super) releases: Vec<DigestRecord>,
}

impl DigestIndex {
    pub(super) fn get(&self, digest: &str) -> Option<&DigestRecord> {
        self.releases.iter().find(|record| *record.digest == *digest)
    }

    /// The one release whose digest begins so.
    pub(super) fn find(&self, prefix: &str) -> Result<Option<&DigestRecord>, String> {
        let mut matching = self.releases.iter().filter(|record| record.digest.starts_with(prefix));
        match (matching.next(), matching.next()) {
            (Some(_), Some(_)) => Err(format!("several digests begin with {prefix}; give the whole digest")),
            (only, _) => Ok(only),
        }
    }
}

/// What the ledger holds about one digest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct DigestRecord {
    pub(super) digest: Digest,
    /// Every entry with this digest.
    pub(super) entries: Vec<u64>,
    pub(super) started: Option<EntryRef>,
    /// The receipt that stands. Once a deploy has started, only that deploy's can.
    pub(super) receipt: Option<EntryRef>,
    /// Set while that receipt is one that an amendment may replace.
    pub(super) amendable: Option<Amendable>,
}

/// What the lock held, kept for a deploy whose own receipt may still come.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Amendable {
    pub(super) environment_key: String,
    pub(super) commit: CommitId,
    pub(super) tree: String,
}

/// The latest deploy of one git tree to one environment. Only entries of format 1 are indexed so.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct TreeRecord {
    pub(super) started: EntryRef,
    pub(super) receipt: Option<EntryRef>,
}

impl TreeRecord {
    /// False only for an amendment, when the tree has been deployed again since.
    pub(super) fn replaces(&self, stored: Option<&Self>) -> bool {
        stored.is_none_or(|stored| stored.started.sequence <= self.started.sequence)
    }
}
