//! What handlers and models said during a release, and when things happened.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Family;

/// The five things that a handler can say to a call.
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
