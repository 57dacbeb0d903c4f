//! Runs one step, on the host or in a container.
//!
//! Either way the step's commands are children of a supervisor: this same program, started in a hidden mode, which takes
//! orders on its standard input and ends everything below it when that input closes.

mod archive;
mod cache;
mod docker;
mod execution;
mod host;
mod isolated;
mod output;
mod place;
mod runner;
mod session;
mod supervisor;
mod variables;

pub use archive::Files;
pub use docker::ImageBuild;
pub use isolated::{Collect, Isolated};
pub use output::{Console, Logs};
pub use runner::{Runner, RunnerOptions};
pub use session::{Ran, Session, SessionStep};
pub use supervisor::{MODE_ARGUMENT, confine_main};
pub use variables::belongs_to_runner;

/// What `$(NAME)` stands for. Steps get each as a variable too.
pub type Values = std::collections::BTreeMap<String, String>;
