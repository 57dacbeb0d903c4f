//! What happened, as plain data: the plan, results, decisions, receipts and reason codes.
//!
//! Everything that a [`Started`] or a [`Receipt`] holds is stored in ledgers for good. A field may be added, with a
//! default; none may be renamed or removed, and neither may a variant.

mod allowance;
mod changes;
mod credentials;
mod decision;
mod deployed;
mod ending;
mod freeze_override;
mod grant;
mod ids;
mod left_live;
mod observation;
mod plan;
mod reason;
mod receipt;
mod results;
mod reuse;
mod running;
mod scope;
mod shipment;
mod stored;
mod tag;
mod target;
mod version;
mod workflow;

pub use allowance::FileAllowance;
pub use changes::{
    BuiltFileChange, BuiltFilesComparison, BuiltFilesResult, ChangesHash, ChangesOutput, ChangesResult, DifferingFile,
};
pub use credentials::{CREDENTIAL_CONTEXT_BYTES, MAX_CREDENTIAL_BYTES, find_credentials, without_credentials};
pub use decision::{Decision, DecisionKind, Diagnosis, Moment};
pub use deployed::Deployed;
pub use ending::Ending;
pub use freeze_override::FreezeOverride;
pub use grant::{Grant, GrantRoute, GrantedBy, Review, ReviewState, RunAttempt, User, logins_of};
pub use ids::{CommitId, Digest, EntryRef, EnvironmentName, SHORT_DIGITS, is_git_id, is_sha256, short};
pub use left_live::LeftLive;
pub use observation::{Observation, ProbeResult, ProbeStatus, WatchReport, WatchedRelease};
pub use plan::{
    AlreadyReleased, CheckOnly, ConfigStamp, Displaced, EarlierPlaces, Event, Finding, Intent, LiveRules, PLAN_FORMAT,
    Plan, PlannedComponent, Rollback, Subject, Verdict, release_values,
};
pub use reason::{Failure, Family, OrFail, Outcome, Reason, cancelled};
pub use receipt::{Holder, PlanSummary, Receipt, Started, StoredCopy};
pub use results::{
    BuildOutput, BuildResult, BuiltFile, Capture, ChangesCheck, DeployRecord, DimensionResult, DimensionStatus,
    FileRef, GateResult, Isolation, RollbackRecord, StepRecord, StepStatus, TestFailure, TestReport, Verification,
    final_url,
};
pub use reuse::{GateInputs, ResultOrigin};
pub use running::Evidence;
pub use scope::{ChangeKind, FileChange, RepoPath, Scope};
pub use shipment::{Shipment, ShippedPull};
pub use stored::{EarlierPlan, StoredTarget};
pub use tag::is_plain_tag;
pub use target::Target;
pub use version::{Effect, LiveBuild, Recipe, RestoredAway, Version};
pub use workflow::{HandedRelease, MAX_JOB_MINUTES, WorkflowSteps};

/// A result whose error has a reason code.
pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// Gives enums of plain variants the spelling that they have in JSON.
macro_rules! display_as_serialised {
    ($($type:ty),*) => {
        $(impl std::fmt::Display for $type {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                serde::Serialize::serialize(self, out)
            }
        })*
    };
}

display_as_serialised!(
    ChangeKind,
    DecisionKind,
    DimensionStatus,
    Event,
    Family,
    Outcome,
    ProbeStatus,
    Reason,
    ReviewState,
    StepStatus,
    Verdict
);
