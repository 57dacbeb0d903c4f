//! What gates, builds, deploy steps and probes did.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CommitId, Digest, Failure, GateInputs, Reason, ResultOrigin};
use crate::config::Dimension;

/// How a step ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StepStatus {
    Passed,
    Failed,
    /// It ran, and said that it had nothing to do.
    Skipped,
    TimedOut,
    CouldNotStart,
    Interrupted,
    /// It has no result: the release does not need it, or something else failed first.
    NotRun,
}

impl StepStatus {
    /// Tells whether a step that ended so blocks its plan.
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Passed | Self::Skipped | Self::NotRun)
    }
}

/// A file in the handover.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FileRef {
    /// From the handover's root.
    pub file: String,
    pub sha256: String,
    pub bytes: u64,
}

/// What was really enforced on a step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Isolation {
    pub container: bool,
    /// Short names, such as `files` or `network`.
    pub enforced: Vec<String>,
    /// What was wanted and this machine could not give.
    pub not_enforced: Vec<String>,
}

/// What one gate, build, deploy step or probe ran, and how that ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StepRecord {
    pub name: String,
    pub argv: Vec<String>,
    /// Pinned by digest once the step has run.
    pub image: Option<String>,
    pub status: StepStatus,
    pub exit_code: Option<i64>,
    pub duration_ms: u64,
    /// One masked sentence of ours on what went wrong. Never the step's own output.
    pub detail: Option<String>,
    pub log: Option<FileRef>,
    pub isolation: Option<Isolation>,
    /// Whether this was left to the workflow. release-sentinel did not run it, and has only the workflow's word for it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub external: bool,
    /// The masked end of the output of a step that did not pass. Receipts leave it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub tail: Option<String>,
}

impl StepRecord {
    pub fn not_run(name: impl Into<String>, argv: Vec<String>) -> Self {
        Self {
            name: name.into(),
            argv,
            image: None,
            status: StepStatus::NotRun,
            exit_code: None,
            duration_ms: 0,
            detail: None,
            log: None,
            isolation: None,
            external: false,
            tail: None,
        }
    }
}

/// One configured gate, whether or not it ran.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GateResult {
    #[serde(flatten)]
    pub step: StepRecord,
    pub version: String,
    /// Whether this release needs the gate.
    pub selected: bool,
    /// Why it ran, or did not.
    pub why: String,
    pub tests: Option<TestReport>,
    /// Set for a result that a later plan may reuse.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inputs: Option<GateInputs>,
    /// The SHA-256 of each cache file that the gate saved, by its name. A later run of the gate may start from these
    /// files once this plan has been released.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub caches: BTreeMap<String, String>,
    /// Set if the gate did not run for this plan, because this receipt has its result for the same inputs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reused_from: Option<ResultOrigin>,
}

/// The counts from a gate's JUnit files.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TestReport {
    pub total: u64,
    pub failed: u64,
    pub skipped: u64,
    /// The first few, masked. Receipts leave them out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    pub failures: Vec<TestFailure>,
}

/// One test that did not pass.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestFailure {
    pub name: String,
    pub message: String,
}

/// One configured build, whether or not it ran.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BuildResult {
    #[serde(flatten)]
    pub step: StepRecord,
    pub selected: bool,
    pub why: String,
    /// Set when the build passed.
    pub output: Option<BuildOutput>,
    /// The digest of the earlier plan whose output this is, for a promotion or a restore.
    pub reused_from: Option<Digest>,
}

impl BuildResult {
    /// Says which earlier release the build was taken from, if this plan did not run it.
    pub fn origin_note(&self) -> Option<String> {
        self.reused_from.as_ref().map(|digest| format!("taken from release {}", digest.short()))
    }
}

/// What a build made.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BuildOutput {
    /// A tar of the outputs, or the saved image.
    pub archive: FileRef,
    /// The commit that it was built from.
    pub commit: CommitId,
    /// Sorted by path. Empty for an image.
    pub files: Vec<BuiltFile>,
    pub image_id: Option<String>,
    /// The SHA-256 of each cache file that the build saved, by its name. A later build may start from these files once
    /// this one has been released.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub caches: BTreeMap<String, String>,
    /// For a build that another job made: the SHA-256 of each workflow file of its run, by path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub workflows: BTreeMap<String, String>,
    /// The SHA-256 of what each of the build's `vars` held, by its name. One that was not set has the hash of empty text.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub vars: BTreeMap<String, String>,
}

impl BuildOutput {
    /// Returns the hash by which two outputs are the same: the image's id, or else the archive's hash.
    pub fn identity(&self) -> &str {
        self.image_id.as_ref().unwrap_or(&self.archive.sha256)
    }
}

/// One file that a build made.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BuiltFile {
    /// From the repository's root.
    pub path: String,
    /// As git writes it: `100644`, `100755`, or `120000` for a link, whose target is what is hashed.
    pub mode: String,
    pub sha256: String,
}

/// The release job's run of one `changes` step. What the step printed is for this job's report, and is never stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ChangesCheck {
    #[serde(flatten)]
    pub step: StepRecord,
    /// The hash of the masked output, if the step passed.
    pub sha256: Option<String>,
    /// A unified difference from the approved output, if there is one.
    #[serde(skip)]
    pub difference: Option<String>,
    /// The end of the output of a step that did not pass.
    #[serde(skip)]
    pub last_lines: Option<String>,
}

/// What the deploy steps did.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DeployRecord {
    /// The second run of the `changes` steps, which comes before any deploy step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<ChangesCheck>,
    /// Every planned step, those that never started included.
    pub steps: Vec<StepRecord>,
    pub url: Option<String>,
    /// The captured values and pushed images that the steps' arguments or the URL show. No other is kept, since a step
    /// may capture something that is secret.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub values: BTreeMap<String, String>,
    /// The captured values again, step by step, with the components that they hold for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub captures: Vec<Capture>,
    /// `repository@sha256:…` of each image that a `push` step published.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pushed: Vec<String>,
    pub failure: Option<Failure>,
}

/// The values that one deploy step captured and that a receipt keeps, such as the address that it deployed to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Capture {
    /// The components that the values hold for.
    pub components: Vec<String>,
    pub values: BTreeMap<String, String>,
}

impl DeployRecord {
    /// Returns the failure of a deploy that its `changes` steps kept from starting.
    pub fn refusal(&self) -> Option<&Failure> {
        let is_of_changes =
            |reason| matches!(reason, Reason::ChangesDiffer | Reason::ChangesFailed | Reason::PlanMismatch);
        self.failure.as_ref().filter(|failure| is_of_changes(failure.reason))
    }
}

/// How one dimension of a verification ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DimensionStatus {
    Passed,
    Failed,
    NotChecked,
}

/// What the probes of one dimension found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DimensionResult {
    pub dimension: Dimension,
    pub status: DimensionStatus,
    /// What was found, or why it was not checked. Masked.
    pub detail: String,
    pub duration_ms: u64,
    /// The last run of each probe that is a command.
    pub steps: Vec<StepRecord>,
}

/// What the probes found on the target.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Verification {
    /// How many of the six passed or failed.
    pub checked: usize,
    /// All six, in the order in which they are checked.
    pub dimensions: Vec<DimensionResult>,
}

impl Verification {
    pub fn new(dimensions: Vec<DimensionResult>) -> Self {
        let checked = dimensions.iter().filter(|result| result.status != DimensionStatus::NotChecked).count();
        Self { checked, dimensions }
    }

    /// Returns each result with its dimension's name. Dimensions that went unchecked for one reason share a result.
    pub fn grouped(&self) -> Vec<(String, &DimensionResult)> {
        let mut groups: Vec<(String, &DimensionResult)> = Vec::new();
        for result in &self.dimensions {
            let is_alike = |other: &DimensionResult| {
                [result.status, other.status] == [DimensionStatus::NotChecked; 2] && result.detail == other.detail
            };
            match groups.iter_mut().find(|(_, other)| is_alike(other)) {
                Some((names, _)) => *names += &format!(", {}", result.dimension),
                None => groups.push((result.dimension.to_string(), result)),
            }
        }
        groups
    }

    /// The first dimension that failed.
    pub fn failure(&self) -> Option<Failure> {
        let failed = self.dimensions.iter().find(|result| result.status == DimensionStatus::Failed)?;
        let reason = match failed.dimension {
            Dimension::Identity => Reason::IdentityFailed,
            Dimension::Integrity => Reason::IntegrityFailed,
            Dimension::Health => Reason::HealthFailed,
            Dimension::Behaviour => Reason::BehaviourFailed,
            Dimension::Stability => Reason::StabilityFailed,
            Dimension::Containment => Reason::ContainmentFailed,
        };
        Some(reason.because(format!("The {} check failed: {}", failed.dimension, failed.detail)))
    }
}

/// What was done to take a failed release back.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RollbackRecord {
    /// The earlier release is back, and none of its probes failed.
    pub succeeded: bool,
    /// What was done, or why it could not be.
    pub detail: String,
    pub steps: Vec<StepRecord>,
    /// One for each earlier release that was put back.
    pub verifications: Vec<Verification>,
    /// What the earlier steps captured this time, if the rollback succeeded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub captures: Vec<Capture>,
    /// Where the earlier release is served, if it is back and that is not the failed release's address.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

/// Returns the address that serves a target after its deploy, and after any rollback.
pub fn final_url(deployment: Option<&DeployRecord>, rollback: Option<&RollbackRecord>) -> Option<String> {
    rollback.and_then(|rollback| rollback.url.clone()).or_else(|| deployment?.url.clone())
}
