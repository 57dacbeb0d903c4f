//! One release: its state machine, grant, handover and reports.

mod deployment;
mod earlier;
mod grant;
mod handover;
mod lock;
mod machine;
mod plan;
mod publish;
pub mod receipts;
mod record;
mod reuse;
mod settings;
mod site;
#[allow(dead_code)]
mod store;
mod survey;
mod work;
pub mod working_tree;

pub use deployment::Deployment;
pub use handover::Handover;
#[cfg(test)]
pub use machine::OutOfOrder;
pub use machine::{Release, Transition, cancelled};
pub use plan::{PlanInput, Planner};
pub use record::record;
pub use settings::Settings;
pub use site::Site;
pub use survey::Basis;
pub use work::{Deploying, Evaluation, Facts, Planning};
