//! The running record of a release, which is all that the guard sees.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DeployRecord, Failure, Family, Grant, Outcome, RollbackRecord, Verdict, Verification};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DecisionKind {
    Proceed,
    Guide,
    Transform,
    Interrupt,
    Deny,
}

/// One line of the audit log: what a handler said to a call.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    pub handler: String,
    pub tool: String,
    pub decision: DecisionKind,
    pub reason: String,
}

/// A model's reading of a failure. It stands beside the reason code, never in its place.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Diagnosis {
    pub model: String,
    pub family: Family,
    pub cause: String,
}

/// One line of a timeline.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Moment {
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub at: Timestamp,
    pub what: String,
}

/// Each field is written once, when the thing has happened.
#[derive(Debug, Clone, Default)]
pub struct Evidence {
    pub verdict: Option<Verdict>,
    /// Set once the `started` entry that spends it is in the ledger.
    pub grant: Option<Grant>,
    pub deployment: Option<DeployRecord>,
    pub verification: Option<Verification>,
    pub rollback: Option<RollbackRecord>,
    /// Set when this job's part of the release is over.
    pub outcome: Option<Outcome>,
    pub failure: Option<Failure>,
    pub audit: Vec<Decision>,
    pub timeline: Vec<Moment>,
    pub diagnosis: Option<Diagnosis>,
}
