//! What the ledger knows of one component in one environment, and how a deploy changes that.
//!
//! Fields that format 1 lacks are left out when empty, so that its entries still lead to the files that it wrote.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::evidence::{Deployed, EntryRef, Version};
use crate::support::sha256_hex;

/// The state of one component.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ComponentState {
    /// Whether `verified` is what the environment holds now.
    pub known: bool,
    pub verified: Option<Verified>,
    pub(super) last_deploy: LastDeploy,
    /// The pull requests whose deploys have touched the component since it was last known.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) unsettled_by: BTreeSet<u64>,
    /// Set while the component is unknown only because `watch` found that the target no longer holds `verified`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drift: Option<Drift>,
}

/// How a component was found to have drifted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Drift {
    /// The `watch` entry that says so.
    pub entry: u64,
    pub found_at: Timestamp,
    /// The names of the probes that found it, which must pass again before the component counts as live.
    pub probes: BTreeSet<String>,
}

/// The last release of a component that ended `released`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verified {
    pub receipt: EntryRef,
    pub release: Deployed,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) soak: Option<Soak>,
    /// The values that a rollback or a shared step has captured since, in place of those in its receipt, such as a new address.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub recaptured: BTreeMap<String, String>,
}

/// How long a version has been live, and whether anything has gone wrong with it since.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Soak {
    /// The length of the periods that have ended.
    seconds: u64,
    /// When the present period began. None while the version is not known to be live.
    since: Option<Timestamp>,
    /// Whether a later deploy of the same source and builds did not verify.
    has_failed: bool,
}

/// What a receipt needs in order to settle a component without reading the `started` entry.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct LastDeploy {
    pub(super) started: u64,
    content: String,
    known_before: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    part: Option<Part>,
}

/// The part that a component has in a deploy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Part {
    /// The release is for this component, which the environment has never had.
    First(Version),
    /// The release is for this component.
    Released(Version),
    /// The release is for other components, and a step that they share deploys this one again.
    Shared(Version),
    /// The component leaves the environment if the release verifies.
    Removed,
}

/// What became of one source and build recipe of a component in an environment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trial {
    /// Its latest deploy verified. It is live, or another release has replaced it.
    Released(Box<Verified>),
    Deploying,
    /// Its latest deploy did not verify.
    Failed,
    RestoredAway,
}

/// How a deploy ended, as far as its components are concerned.
pub(super) enum DeployEnd {
    /// It verified. `release` describes it, apart from each component's own content and version.
    Released {
        receipt: EntryRef,
        release: Box<Deployed>,
        is_restore: bool,
    },
    RolledBack,
    /// No step started.
    Untouched,
    Unknown,
}

/// Returns the key under which the trial of a component's source and build recipe is filed.
pub fn trial_key(component: &str, source: &str, build_recipe: &str) -> String {
    sha256_hex(format!("{component}\0{source}\0{build_recipe}"))
}

impl Verified {
    fn new(receipt: &EntryRef, release: Deployed, soak: Option<Soak>) -> Self {
        Self { receipt: receipt.clone(), release, soak, recaptured: BTreeMap::new() }
    }

    /// Returns the release's place among the others. It comes from the ledger's sequence, since clocks disagree.
    pub fn order(&self) -> u64 {
        self.release.started.unwrap_or(self.receipt.sequence)
    }

    /// Returns how long this version has been known to be live, up to `now`.
    pub fn time_live(&self, now: Timestamp) -> SignedDuration {
        SignedDuration::from_secs(self.soak.as_ref().map_or(0, |soak| soak.seconds_until(now)) as i64)
    }

    /// Tells whether the version is live now, so that its time is still growing.
    pub fn is_soaking(&self) -> bool {
        self.soak.as_ref().is_some_and(|soak| soak.since.is_some())
    }

    fn key(&self, component: &str) -> Option<String> {
        Some(trial_key(component, &self.release.content, &self.release.version.as_ref()?.recipe.builds))
    }

    fn trial(&self) -> Trial {
        if self.soak.as_ref().is_some_and(|soak| soak.has_failed) {
            Trial::Failed
        } else {
            Trial::Released(Box::new(self.clone()))
        }
    }

    fn outputs(&self) -> Vec<&String> {
        self.release.version.iter().flat_map(|version| version.builds.values().map(|build| &build.output)).collect()
    }
}

impl Soak {
    /// Counts a period that seems to end before it began as nothing, since two runners' clocks may differ.
    fn seconds_until(&self, now: Timestamp) -> u64 {
        self.seconds + self.since.map_or(0, |since| now.duration_since(since).as_secs().max(0) as u64)
    }
}

impl ComponentState {
    /// Returns the state of a component once the entry `started` has begun to deploy it. `part` is None in format 1.
    pub(super) fn starting(
        before: Option<Self>,
        started: u64,
        content: String,
        part: Option<Part>,
        pull_request: Option<u64>,
        time: Timestamp,
    ) -> Self {
        let known_before = before.as_ref().is_some_and(|before| before.known);
        let drift = before.as_ref().and_then(|before| before.drift.clone());
        let (mut verified, mut unsettled_by) = before.map(|it| (it.verified, it.unsettled_by)).unwrap_or_default();
        if let Some(soak) = verified.as_mut().and_then(|verified| verified.soak.as_mut()) {
            soak.seconds = soak.seconds_until(time);
            soak.since = None;
        }
        if part.is_some() {
            unsettled_by.extend(pull_request);
        }
        Self {
            known: false,
            verified,
            last_deploy: LastDeploy { started, content, known_before, part },
            unsettled_by,
            drift,
        }
    }

    /// Settles the component at the end of its last deploy. Returns None if it leaves the environment's state.
    ///
    /// The trials that this ends are added to `trials`, by their keys.
    pub(super) fn settled(
        mut self,
        name: &str,
        end: &DeployEnd,
        time: Timestamp,
        trials: &mut Vec<(String, Trial)>,
    ) -> Option<Self> {
        let part = self.last_deploy.part.clone();
        match end {
            DeployEnd::Released { receipt, release, is_restore } => {
                self.known = true;
                match part {
                    Some(Part::Removed) => {
                        trials.extend(self.verified.and_then(|last| Some((last.key(name)?, last.trial()))));
                        return None;
                    }
                    Some(Part::Shared(version)) => {
                        self.known = self.last_deploy.known_before;
                        if let Some(verified) = &mut self.verified {
                            verified.release.version = Some(version);
                        }
                    }
                    Some(Part::First(version) | Part::Released(version)) => {
                        let content = self.last_deploy.content.clone();
                        let started = Some(self.last_deploy.started);
                        let release = Deployed { content, started, version: Some(version), ..Deployed::clone(release) };
                        let next = Verified::new(receipt, release, Some(Soak::default()));
                        trials.extend(self.replace_verified(name, next, *is_restore));
                    }
                    None => {
                        let release =
                            Deployed { content: self.last_deploy.content.clone(), ..Deployed::clone(release) };
                        self.verified = Some(Verified::new(receipt, release, None));
                    }
                }
            }
            DeployEnd::RolledBack | DeployEnd::Untouched => {
                if matches!(end, DeployEnd::RolledBack) {
                    trials.extend(self.note_failure(name));
                }
                if matches!(part, Some(Part::First(_))) {
                    return None;
                }
                self.known = self.last_deploy.known_before;
            }
            DeployEnd::Unknown => {
                trials.extend(self.note_failure(name));
                self.drift = None;
            }
        }
        if self.known {
            self.mark_live(time);
        }
        Some(self)
    }

    /// Makes the component unknown, and keeps its verified release for a rollback.
    ///
    /// Nobody knows when the drift began, so the present period of its soak does not count at all.
    pub(super) fn mark_drifted(&mut self, drift: Drift) {
        self.known = false;
        self.drift = Some(drift);
        if let Some(soak) = self.verified.as_mut().and_then(|verified| verified.soak.as_mut()) {
            soak.since = None;
        }
    }

    /// Notes that the target holds the verified release from `time` on.
    pub(super) fn mark_live(&mut self, time: Timestamp) {
        self.known = true;
        self.drift = None;
        self.unsettled_by.clear();
        if let Some(soak) = self.verified.as_mut().and_then(|verified| verified.soak.as_mut()) {
            soak.since = Some(time);
        }
    }

    /// Tells whether a deploy of this pull request may have left work on the target that no release has replaced.
    pub fn may_hold_work_of(&self, pull_request: u64) -> bool {
        self.may_be_unsettled_by(pull_request) || self.released_by(pull_request).is_some()
    }

    /// As [`Self::may_hold_work_of`], leaving out a verified release of this source.
    pub fn may_hold_other_work_of(&self, pull_request: u64, source: &str) -> bool {
        self.may_be_unsettled_by(pull_request)
            || self.released_by(pull_request).is_some_and(|release| release.content != source)
    }

    fn may_be_unsettled_by(&self, pull_request: u64) -> bool {
        // Format 1 does not say whose deploy left a component unknown.
        let is_from_unknown_deploy = !self.known && self.last_deploy.part.is_none();
        is_from_unknown_deploy || self.unsettled_by.contains(&pull_request)
    }

    fn released_by(&self, pull_request: u64) -> Option<&Deployed> {
        self.verified.as_ref().map(|last| &last.release).filter(|release| release.pull_request == Some(pull_request))
    }

    /// Returns the trial with this key if the state itself has it. `lock` is the `started` entry that holds the lock.
    pub(super) fn trial(&self, name: &str, key: &str, lock: Option<u64>) -> Option<Trial> {
        if lock == Some(self.last_deploy.started) && self.deployed_key(name).as_deref() == Some(key) {
            return Some(Trial::Deploying);
        }
        let verified = self.verified.as_ref()?;
        (verified.key(name)? == key).then(|| verified.trial())
    }

    /// Returns the key of what the last deploy was to release.
    fn deployed_key(&self, name: &str) -> Option<String> {
        match self.last_deploy.part.as_ref()? {
            Part::First(version) | Part::Released(version) => {
                Some(trial_key(name, &self.last_deploy.content, &version.recipe.builds))
            }
            Part::Shared(_) | Part::Removed => None,
        }
    }

    /// Makes `next` the verified release, and returns the trial that this ends, if it ends one.
    fn replace_verified(&mut self, name: &str, mut next: Verified, is_restore: bool) -> Option<(String, Trial)> {
        let mut ended = None;
        if let Some(last) = self.verified.take() {
            if last.key(name) != next.key(name) {
                ended = last.key(name).map(|key| (key, if is_restore { Trial::RestoredAway } else { last.trial() }));
            } else if last.outputs() == next.outputs() && last.trial() != Trial::Failed {
                // The very same files were released again, so the time for which they were already live still counts.
                next.soak = last.soak;
            }
        }
        self.verified = Some(next);
        ended
    }

    /// Records that the last deploy did not verify, and returns the trial to file unless the state keeps it.
    fn note_failure(&mut self, name: &str) -> Option<(String, Trial)> {
        let key = self.deployed_key(name)?;
        match &mut self.verified {
            Some(verified) if verified.key(name).as_ref() == Some(&key) => {
                verified.soak.get_or_insert_default().has_failed = true;
                None
            }
            _ => Some((key, Trial::Failed)),
        }
    }
}
