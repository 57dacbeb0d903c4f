//! The plan: everything that a reviewer approves. Its digest is the SHA-256 of the bytes of `plan.json`.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    BuildResult, BuiltFilesComparison, ChangesResult, CommitId, Decision, Deployed, Diagnosis, Digest, EntryRef,
    EnvironmentName, Failure, FreezeOverride, GateResult, GrantRoute, LeftLive, MAX_JOB_MINUTES, Outcome, Review,
    Scope, Shipment, StepStatus, WorkflowSteps,
};
use crate::config::{Environment, Need, RollbackMode, template};

/// The format of the plans that are written. Those of format 1 are read too, and hash their components' source otherwise.
pub const PLAN_FORMAT: u32 = 2;

/// What started the run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    PullRequest,
    MergeGroup,
    Push,
    WorkflowDispatch,
    /// A timer. Such a run can watch a target, and cannot release.
    Schedule,
    /// A GitHub release was published.
    Release,
    /// `step: teardown`, on any of its events.
    Teardown,
    /// A command on someone's own machine.
    Local,
}

/// Which release this is. A plan is good for this and nothing else.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Subject {
    /// `owner/name`.
    pub repository: String,
    pub event: Event,
    pub pull_request: Option<u64>,
    /// The pull request's base, the branch that the run is on, or the release branch that has its tag.
    pub branch: String,
    /// The tag that is released. A restore has that of the release which it goes back to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
    pub run_id: u64,
    pub run_attempt: u64,
    pub environment: EnvironmentName,
    /// The commit whose files are deployed.
    pub commit: CommitId,
    /// Whether the target is the pull request's own, in an environment with `per_pull_request`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub preview: bool,
    /// The pull request's author, or else whoever started the run.
    pub author: String,
}

impl Subject {
    /// Tells whether this is a release of the branch itself, and not of a pull request to it or a tag on it.
    pub fn is_of_branch(&self, branch: &str) -> bool {
        self.branch == branch && self.pull_request.is_none() && self.tag.is_none()
    }

    /// Returns the `$(NAME)` values that exist before the plan is sealed.
    pub fn values(&self) -> BTreeMap<String, String> {
        release_values(&self.commit, self.pull_request, self.tag.as_deref(), &self.environment)
    }
}

/// Returns the `$(NAME)` values that say which release a step belongs to.
pub fn release_values(
    commit: &CommitId,
    pull_request: Option<u64>,
    tag: Option<&str>,
    environment: &EnvironmentName,
) -> BTreeMap<String, String> {
    BTreeMap::from([
        (template::COMMIT.into(), commit.to_string()),
        (template::PULL_REQUEST.into(), pull_request.map(|number| number.to_string()).unwrap_or_default()),
        // A tag that is only checked can have any name.
        (template::TAG.into(), tag.filter(|tag| super::is_plain_tag(tag)).unwrap_or_default().into()),
        (template::ENVIRONMENT.into(), environment.to_string()),
    ])
}

/// Identifies the configuration that a plan was made under.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ConfigStamp {
    pub path: String,
    /// The hash of the file, followed by any policy file that it names.
    pub sha256: String,
    /// The hash of the parts that concern the plan. Format 1 lacks it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub concerning: Option<String>,
}

impl ConfigStamp {
    /// Tells whether a plan that was made under this configuration is as good under `other`.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let has_same_concerns = self.concerning.is_some() && self.concerning == other.concerning;
        self.path == other.path && (self.sha256 == other.sha256 || has_same_concerns)
    }
}

/// Where the plan job found the live releases. It only saves the release job requests: what that job finds there is
/// still held against the ledger's hashes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EarlierPlaces {
    /// The numbers of the ledger entries that hold their receipts.
    pub receipts: Vec<u64>,
    /// The id of each one's artifact, by its digest.
    pub artifacts: BTreeMap<Digest, u64>,
}

impl EarlierPlaces {
    fn is_empty(&self) -> bool {
        self.receipts.is_empty() && self.artifacts.is_empty()
    }
}

/// What policy says of a release: go on, show this to the reviewer first, or stop.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Verdict {
    Allow,
    Review,
    Block,
}

/// Something that a rule wants the reviewer to know, or that blocks the release.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// The rule's stable id.
    pub rule: String,
    pub verdict: Verdict,
    pub path: Option<String>,
    pub line: Option<u64>,
    /// Plain text. It does not repeat the path.
    pub message: String,
    pub remedy: String,
}

impl Finding {
    /// A finding about the release as a whole.
    pub fn new(rule: &str, verdict: Verdict, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { rule: rule.into(), verdict, path: None, line: None, message: message.into(), remedy: remedy.into() }
    }

    /// The message and the remedy, as sentences.
    pub fn advice(&self) -> String {
        format!("{}. {}", self.message.trim_end_matches('.'), self.remedy)
    }
}

/// A component that takes part in a release.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PlannedComponent {
    pub name: String,
    /// The hash of its source. Empty in a local plan, which has no ledger to compare with.
    pub content: String,
    /// Why it is part of this release.
    pub why: String,
}

/// Where the built files come from.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Intent {
    /// They are built by this plan.
    #[default]
    Release,
    /// They are the ones that the release with this digest put in an earlier environment.
    Promote { environment: EnvironmentName, digest: Digest, receipt: String },
    /// They are the ones that were live after the release with this digest.
    Restore { digest: Digest, receipt: String },
}

/// Why an event whose gates passed cannot release.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckOnly {
    Fork,
    Dependabot,
    Draft,
    MergeQueue,
    OtherBranch,
    OtherTag,
    Adoption,
    /// The change touches only the configuration, and ignored files.
    ConfigOnly,
    Local,
}

/// What the reviewer is told will happen if the deploy or its verification fails.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rollback {
    /// The last verified release is deployed again; steps with `undo` run that instead.
    Previous,
    /// Only the steps' own `undo` commands run.
    Undo,
    /// `rollback: none`, and no step has an `undo`.
    Off,
    #[default]
    NoEarlierRelease,
    EarlierBuildExpired,
    /// A submodule or Git LFS file of the earlier release can no longer be had.
    EarlierCheckoutFailed,
    /// The earlier release's own steps need a secret or a runner that today's configuration does not have, or are
    /// unlike today's steps.
    EarlierStepsCannotRun,
    /// A component has only `once` steps, and those do not run again.
    OnlyOnceSteps,
}

impl Rollback {
    /// Returns what a failure leads to under `rollback: none`, or None if the earlier release would be deployed again.
    pub fn without_redeploy(target: &Environment) -> Option<Self> {
        match target.rollback {
            RollbackMode::Previous => None,
            RollbackMode::None if target.deploy.iter().any(|step| step.undo().is_some()) => Some(Self::Undo),
            RollbackMode::None => Some(Self::Off),
        }
    }
}

/// Another open pull request whose work this release takes out of the environment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Displaced {
    pub pull_request: u64,
    pub components: Vec<String>,
}

/// The earlier release of a pull request that had all that its head would deploy.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AlreadyReleased {
    pub digest: Digest,
    pub commit: CommitId,
    pub approver: String,
    pub receipt: EntryRef,
    pub receipt_url: String,
    /// Whether the environment still holds the components that the pull request touches, as its head has them.
    pub is_live: bool,
    /// Whether that release's gates tested just what they would test now, so that they do not run again.
    pub has_tested_head: bool,
}

/// How a plan's rules compare with those of its environment's live release.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LiveRules {
    /// The environment's latest verified release when the plan was made.
    pub release: Digest,
    /// A masked unified difference. None if the rules are the same, or if that release's cannot be read any more.
    pub difference: Option<String>,
}

/// The contents of `plan.json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub format: u32,
    pub created_at: Timestamp,
    #[serde(flatten)]
    pub subject: Subject,
    pub outcome: Outcome,
    pub failure: Option<Failure>,
    pub check_only: Option<CheckOnly>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub already_released: Option<AlreadyReleased>,
    /// For a push with nothing new: the live releases that differ from the branch, and stay.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_live: Vec<LeftLive>,
    pub intent: Intent,
    /// The commit's git tree, which survives a merge that changes the commit.
    pub tree: String,
    /// The base branch's tip for a pull request, and the live commit for a branch. None if nothing was live.
    #[serde(with = "super::ids::optional_commit")]
    pub base_commit: Option<CommitId>,
    /// For a run on a branch: the pull request whose merge made the commit.
    pub merged_pull_request: Option<u64>,
    pub config: ConfigStamp,
    /// The commit that the configuration was read from. A local plan reads the working tree.
    #[serde(default)]
    pub rules_commit: Option<CommitId>,
    /// Set for a plan that asks for approval while something is live.
    #[serde(default)]
    pub live_rules: Option<LiveRules>,
    /// The commit of the ledger's branch that the plan was made from, if it read one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ledger_commit: Option<CommitId>,
    /// What the workflow passed in, by name. For a restore they are the earlier release's.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub values: BTreeMap<String, String>,
    pub scope: Scope,
    pub components: Vec<PlannedComponent>,
    pub verdict: Verdict,
    pub findings: Vec<Finding>,
    pub gates: Vec<GateResult>,
    pub builds: Vec<BuildResult>,
    /// How the built files compare with the live ones. Only a plan that asks for approval has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub built_files: Option<BuiltFilesComparison>,
    /// The `changes` steps that ran, with what they printed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<ChangesResult>,
    /// Each image as it is configured, and the digest that it stood for.
    pub images: BTreeMap<String, String>,
    /// The hash of the tags that the commit and its submodules reach, if a deploy step or probe has `git: true`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tags_sha256: Option<String>,
    /// The environment, with only the steps and probes that this release runs.
    pub target: Environment,
    /// The jobs that can carry out an `external` step. Only a plan that asks for approval has them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub workflows: Vec<WorkflowSteps>,
    pub rollback: Rollback,
    /// By component: the last verified release that this one replaces.
    pub replaces: BTreeMap<String, Deployed>,
    #[serde(default, skip_serializing_if = "EarlierPlaces::is_empty")]
    pub earlier_places: EarlierPlaces,
    pub displaces: Vec<Displaced>,
    /// Whose work the release carries. Only a plan that asks for approval has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shipment: Option<Shipment>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub freeze_override: Option<FreezeOverride>,
    #[serde(default, skip_serializing_if = "GrantRoute::is_review")]
    pub grant_route: GrantRoute,
    /// The reviewers whose approval would be refused. It only informs them: the release job works this out for itself.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cannot_approve: Vec<String>,
    /// The run's reviews for this environment before the plan existed. None of them can grant it.
    pub reviews_before: Vec<Review>,
    /// A model's words, where one drove the plan.
    pub justification: Option<String>,
    pub diagnosis: Option<Diagnosis>,
    pub audit: Vec<Decision>,
}

impl Plan {
    /// Tells whether the plan says that a gate let it through, or that a build has its output.
    pub fn has_passed(&self, need: &Need) -> bool {
        match need {
            Need::Gate(name) => self.gates.iter().any(|gate| {
                gate.step.name == *name && matches!(gate.step.status, StepStatus::Passed | StepStatus::Skipped)
            }),
            Need::Build(name) => self.builds.iter().any(|build| build.step.name == *name && build.output.is_some()),
        }
    }

    /// Tells whether the plan showed this finding to its reviewer, and whether its own verdict is at least the finding's.
    pub fn shows(&self, finding: &Finding) -> bool {
        let is_same = |shown: &Finding| {
            // Format 1 had other words for some findings, so only the rule and the place can be compared.
            let has_same_words = shown.message == finding.message && shown.remedy == finding.remedy;
            (&shown.rule, shown.verdict, &shown.path, shown.line)
                == (&finding.rule, finding.verdict, &finding.path, finding.line)
                && (has_same_words || self.format < PLAN_FORMAT)
        };
        finding.verdict <= self.verdict && self.findings.iter().any(is_same)
    }

    /// Returns the longest that the workflow's own steps can hold the lock. GitHub stops their job after that.
    pub fn workflow_time(&self) -> Duration {
        let minutes = self.workflows.iter().map(|job| job.timeout_minutes).max().unwrap_or(0);
        Duration::from_mins(minutes.min(MAX_JOB_MINUTES).into())
    }

    pub fn component_names(&self) -> Vec<String> {
        self.components.iter().map(|component| component.name.clone()).collect()
    }
}
