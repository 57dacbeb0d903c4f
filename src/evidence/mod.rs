//! What happened, as plain data: the plan, results, decisions, receipts and reason codes.
//!
//! Everything that a [`Started`] or a [`Receipt`] holds is stored in ledgers for good. A field may be added, with a
//! default; none may be renamed or removed, and neither may a variant.

mod credentials;
mod decision;
mod ending;
mod grant;
mod plan;
mod reason;
mod receipt;
mod results;
mod scope;

pub use credentials::{MAX_CREDENTIAL_BYTES, find_credentials, without_credentials};
pub use decision::{Decision, DecisionKind, Diagnosis, Evidence, Moment};
pub use ending::Ending;
pub use grant::{Grant, Review, User};
pub use plan::{
    CheckOnly, ConfigStamp, Displaced, Event, Finding, Intent, PLAN_FORMAT, Plan, PlannedComponent, Rollback, Subject,
    Verdict,
};
pub use reason::{Failure, Family, OrFail, Outcome, Reason};
pub use receipt::{Deployed, EntryRef, Holder, PlanSummary, Receipt, Started};
pub use results::{
    BuildOutput, BuildResult, BuiltFile, DeployRecord, DimensionResult, DimensionStatus, FileRef, GateResult,
    Isolation, RollbackRecord, StepRecord, StepStatus, TestFailure, TestReport, Verification,
};
pub use scope::{ChangeKind, FileChange, RepoPath, Scope};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// The first twelve characters of a digest or commit, as people quote it.
pub fn short(hash: &str) -> &str {
    hash.get(..12).unwrap_or(hash)
}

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

display_as_serialised!(ChangeKind, DecisionKind, DimensionStatus, Event, Family, Outcome, Reason, StepStatus, Verdict);
