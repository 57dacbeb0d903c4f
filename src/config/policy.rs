//! The policy section, and the ids of the rules that it can turn off.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Globs, yaml};

/// What blocks a release, and what the reviewer is shown first.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// A change to one of these paths blocks the release.
    #[serde(deserialize_with = "Globs::guarding")]
    pub block: Globs,
    /// A change to one of these paths is shown first to the reviewer.
    #[serde(deserialize_with = "Globs::guarding")]
    pub review: Globs,
    /// More changed files than this block the release.
    pub max_files: Option<u64>,
    /// More added and removed lines than this block the release.
    pub max_lines: Option<u64>,
    /// An added or changed file larger than this blocks the release.
    pub max_file_bytes: Option<u64>,
    /// Paths, such as test fixtures, where something that looks like a credential is allowed.
    #[serde(deserialize_with = "Globs::exempting")]
    pub allow_credentials: Globs,
    /// Default rules to turn off.
    #[serde(deserialize_with = "yaml::or_default")]
    pub disable: Vec<DefaultRule>,
}

/// A rule that is on by default.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Rule")]
pub enum DefaultRule {
    AddedCredential,
    CredentialInHistory,
    EscapingSymlink,
    LfsAttributeLost,
    LedgerChanged,
    WorkflowChanged,
    ConfigChanged,
    StepFileChanged,
    TestsDeleted,
    LockFileChanged,
    SubmoduleChanged,
    LfsFileChanged,
    // This switch turns off no rule. It is accepted because released configurations may name it.
    ContentNotFetched,
    NewBinary,
    NewExecutable,
    BehindBase,
}

/// A rule is shown as its id.
impl std::fmt::Display for DefaultRule {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(out)
    }
}
