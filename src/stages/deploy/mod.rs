//! Puts an approved release on its target, verifies it, and takes it back if either fails.

mod candidate;
mod capture;
mod changes;
mod deployer;
mod lasting_values;
mod limit;
mod listing;
mod packed;
mod preflight;
mod previous;
mod release_tars;
mod rollback;
mod rollback_state;
mod rollout;
mod saved;
mod steps;
mod targets;
mod tree;
mod verify;
mod workflow_turn;

pub use candidate::{Candidate, ReplacedReleases};
pub use changes::{FirstRun, changes_failure};
pub use deployer::{PreparedDeploy, StartedDeploy, check_runner, check_runtime};
use limit::Limit;
pub use listing::FileLists;
pub use packed::KeptFiles;
pub use preflight::{Preflight, StepFault};
pub use previous::{PreparedRollback, PreviousRelease, WayBack};
pub use rollout::DeployContext;
use rollout::Rollout;
pub use saved::{Assignment, SavedDeploy};
pub use targets::RunnerKind;
pub use verify::{FileList, LaterDeploys, ProbeFolder, Recheck, Rechecked};
pub use workflow_turn::{WorkflowResult, WorkflowTurn};
