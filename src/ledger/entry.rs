//! An entry as it is written, and the part of it that the ledger's rules read.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::evidence::{
    Capture, CommitId, Digest, Effect, EntryRef, EnvironmentName, Event, Grant, GrantedBy, Holder, Observation, OrFail,
    Outcome, Reason, Receipt, Result, Review, Started, StepStatus, Subject,
};

/// The format of the entries that are written. A ledger may hold entries of every format up to this one.
pub const FORMAT: u32 = 2;
pub(super) const FIRST_FORMAT: u32 = 1;

/// No file of a ledger is written or read beyond this size.
pub(super) const MAX_FILE_BYTES: usize = 32 << 20;

/// One entry of a release-sentinel ledger. Readers must tolerate fields that they do not know.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(title = "release-sentinel ledger entry")]
pub struct Entry {
    /// A reader must refuse a format that it does not know.
    #[schemars(range(min = FIRST_FORMAT, max = FORMAT))]
    pub format: u32,
    /// The entry's place in the ledger, from 1.
    #[schemars(range(min = 1))]
    pub sequence: u64,
    /// The SHA-256 of the stored bytes of the entry before. Null in the first.
    pub previous: Option<String>,
    /// When it was written, by the writer's clock.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub time: Timestamp,
    #[serde(flatten)]
    pub body: Body,
}

#[cfg(test)]
impl Entry {
    pub fn schema() -> schemars::Schema {
        schemars::schema_for!(Self)
    }
}

/// What an entry records.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", content = "body", rename_all = "snake_case")]
pub enum Body {
    /// A deploy is about to begin.
    Started(Box<Started>),
    /// A release has ended.
    Receipt(Box<Receipt>),
    /// A deploy's own receipt, which replaces the `interrupted` one that another job wrote for it.
    Amendment(Box<Receipt>),
    /// Components have drifted from their release, or hold it again.
    Watch(Box<Observation>),
}

/// A ledger holds hashes of logs, never logs.
pub(super) fn drop_step_output(receipt: &mut Receipt) {
    let (undone, checked_again) = receipt.rollback.as_mut().map(|r| (&mut r.steps, &mut r.verifications)).unzip();
    let verifications = receipt.verification.iter_mut().chain(checked_again.into_iter().flatten());
    let probes = verifications.flat_map(|verification| &mut verification.dimensions).flat_map(|found| &mut found.steps);
    let deployed = receipt.deployment.iter_mut().flat_map(|deployment| &mut deployment.steps);
    deployed.chain(undone.into_iter().flatten()).chain(probes).for_each(|step| step.tail = None);
}

/// Which body an entry has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Started,
    Receipt,
    Amendment,
    Watch,
}

/// What the chain and the rules depend on. Whatever else an entry holds is covered by its hash alone, so a later
/// version's new reason code or field does not make the ledger unreadable to this one.
#[derive(Debug, Deserialize)]
pub(super) struct EntryFields {
    pub(super) format: u32,
    pub(super) sequence: u64,
    /// Null, but never absent.
    #[serde(deserialize_with = "Option::deserialize")]
    pub(super) previous: Option<String>,
    pub(super) time: Timestamp,
    pub(super) kind: Kind,
    pub(super) body: BodyFields,
}

/// The fields of an entry's body that the rules read. They are listed one by one, since `flatten` would buffer the
/// whole receipt.
#[derive(Debug, Deserialize)]
pub(super) struct BodyFields {
    pub(super) digest: Digest,
    repository: String,
    event: Event,
    pub(super) pull_request: Option<u64>,
    branch: String,
    pub(super) tag: Option<String>,
    pub(super) run_id: u64,
    run_attempt: u64,
    pub(super) environment: EnvironmentName,
    pub(super) commit: CommitId,
    #[serde(default)]
    preview: bool,
    author: String,
    grant: Option<Approvals>,

    pub(super) tree: Option<String>,
    pub(super) components: Option<BTreeMap<String, String>>,
    pub(super) holder: Option<Holder>,
    pub(super) effect: Option<Effect>,

    pub(super) outcome: Option<Outcome>,
    pub(super) ended_at: Option<Timestamp>,
    pub(super) started: Option<EntryRef>,
    deployment: Option<Steps>,
    rollback: Option<Steps>,
    pub(super) attestation: Option<IgnoredAny>,

    pub(super) probed_state: Option<u64>,
    #[serde(default)]
    pub(super) drifted: BTreeMap<String, BTreeSet<String>>,
    #[serde(default)]
    pub(super) recovered: Vec<String>,
}

#[derive(Debug, Deserialize)]
struct Approvals {
    #[serde(default)]
    by: GrantedBy,
    approvals: Vec<Review>,
}

#[derive(Debug, Deserialize)]
struct Steps {
    steps: Vec<Step>,
    #[serde(default)]
    captures: Vec<Capture>,
}

#[derive(Debug, Deserialize)]
struct Step {
    status: StepStatus,
}

impl Steps {
    fn none_started(&self) -> bool {
        self.steps.iter().all(|step| matches!(step.status, StepStatus::NotRun | StepStatus::CouldNotStart))
    }
}

impl BodyFields {
    pub(super) fn subject(&self) -> Subject {
        Subject {
            repository: self.repository.clone(),
            event: self.event,
            pull_request: self.pull_request,
            branch: self.branch.clone(),
            tag: self.tag.clone(),
            run_id: self.run_id,
            run_attempt: self.run_attempt,
            environment: self.environment.clone(),
            commit: self.commit.clone(),
            preview: self.preview,
            author: self.author.clone(),
        }
    }

    /// Returns what was captured by the steps whose work is now on the target.
    pub(super) fn lasting_captures(&self) -> &[Capture] {
        let steps = match self.outcome {
            Some(Outcome::Released) => self.deployment.as_ref(),
            Some(Outcome::RolledBack) => self.rollback.as_ref(),
            _ => None,
        };
        steps.map_or(&[], |steps| &steps.captures)
    }

    pub(super) fn approver(&self) -> Option<String> {
        let Approvals { by, approvals } = self.grant.as_ref()?;
        Some(Grant { by: *by, approvals: approvals.clone(), ..Grant::default() }.approver())
    }

    /// The receipt lists the deploy's steps, and neither they nor a rollback's started.
    pub(super) fn left_target_alone(&self) -> bool {
        self.deployment.as_ref().is_some_and(Steps::none_started) && self.rollback.iter().all(Steps::none_started)
    }

    /// The receipt frees a lock and claims nothing about the deploy, as when another job finds the holder gone.
    pub(super) fn only_frees_lock(&self) -> bool {
        self.outcome == Some(Outcome::Interrupted) && self.deployment.is_none() && self.attestation.is_none()
    }
}

impl EntryFields {
    pub(super) fn parse(bytes: &[u8]) -> Result<Self, String> {
        parse_versioned(bytes, |facts: &Self| facts.format)
    }
}

/// Reads a file that states its format. A newer format is named as the cause, whether or not the rest still parses.
pub(super) fn parse_versioned<T: DeserializeOwned>(bytes: &[u8], format: impl Fn(&T) -> u32) -> Result<T, String> {
    #[derive(Deserialize)]
    struct Stated {
        format: u32,
    }
    let parsed = parse::<T>(bytes);
    let stated = parsed.as_ref().map(format).or_else(|_| parse::<Stated>(bytes).map(|stated| stated.format));
    match stated {
        Ok(other) if !(FIRST_FORMAT..=FORMAT).contains(&other) => {
            Err(format!("is in format {other}, and this version reads up to format {FORMAT}; upgrade release-sentinel"))
        }
        _ => parsed,
    }
}

/// The error continues a sentence that begins with the file's name.
pub(super) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    serde_json::from_slice(bytes)
        .map_err(|error| format!("cannot be read: {}", crate::support::inert(&error.to_string())))
}

pub(super) fn to_stored(value: &impl Serialize) -> Result<String> {
    let text = serde_json::to_string_pretty(value).or_fail(Reason::LedgerInvalid, "cannot write a ledger file")? + "\n";
    if text.len() > MAX_FILE_BYTES {
        let message = format!("a ledger file would be {} bytes, and the limit is {MAX_FILE_BYTES}", text.len());
        return Err(Reason::LedgerInvalid.because(message));
    }
    Ok(text)
}
