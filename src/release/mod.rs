//! One release: its state machine, grant, handover and reports.

mod machine;
mod work;

pub use machine::{OutOfOrder, Release, Transition};
pub use work::{Deploying, Ending, Evaluation, Facts, Planning};
