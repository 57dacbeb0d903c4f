//! A release's leave to pass a freeze.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The freezes that a plan passes, and why.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FreezeOverride {
    /// The `override` input, with secrets masked.
    pub reason: String,
    /// The freezes that were in force when the plan was made, in words. It passes no other.
    pub freezes: Vec<String>,
}
