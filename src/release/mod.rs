//! One release, across the workflow's three jobs.
//!
//! [`plan_job`] seals a plan, [`release_job`] spends a grant on it and deploys it, and [`record_job`] writes whatever
//! receipt is still owed. [`machine`] keeps the stages of the first two in order. Where comments or rules grant,
//! [`resume_job`] hands a plan to the last two in a run of the trusted workflow.

mod actions;
mod approval;
mod assessment;
mod change;
mod committed_workflows;
mod concerns;
mod governing;
mod handover;
mod live;
mod machine;
mod plan_job;
mod proposal;
mod receipts;
mod record_job;
mod release_job;
mod restore;
mod resume_job;
mod reuse;
mod settings;
mod shipment;
mod states;
mod teardown_job;
mod values;
mod watch;
pub mod working_tree;

pub use actions::{Inputs, JobContext, closed, resumed, trigger};
pub use approval::routing::Boundary;
pub use approval::{Answer, GrantSource, check_override_reason};
pub use change::Change;
pub use handover::Handover;
pub use machine::{Release, Transition};
pub use plan_job::{LedgerInput, PlanInput, PlanJob, scope};
pub use record_job::record;
pub use release_job::{Handoff, ReleaseJob, SavedRelease, finish};
pub use resume_job::resume;
pub use settings::Settings;
pub use states::Facts;
pub use teardown_job::teardown;
pub use values::PlanValues;
pub use watch::{watch, watch_from_clone};
#[cfg(test)]
pub use {
    machine::OutOfOrder,
    states::{DraftPlan, Evaluation, JobState, NewPlan, RunningDeploy, SealedPlan},
};
