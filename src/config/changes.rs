//! An environment's `changes` steps, which print what a deploy would do.

use serde::{Deserialize, Serialize};

use super::Step;

/// A command whose output the reviewer approves, and which must print the same just before the deploy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChangesStep {
    /// As configured, or `changes N`.
    pub name: String,
    pub components: Vec<String>,
    /// Whether a rollback or a restore leaves the step out.
    pub once: bool,
    /// Regexes for the lines that are left out when the two outputs are compared.
    pub ignore_lines: Vec<String>,
    /// The exit codes besides 0 that are no failure.
    pub ok_exit_codes: Vec<i64>,
    pub step: Step,
}

impl ChangesStep {
    /// Returns the name of the step at `index` when the configuration gives it none.
    pub fn default_name(index: usize) -> String {
        format!("changes {}", index + 1)
    }
}
