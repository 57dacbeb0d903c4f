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
mod link;
mod output;
mod place;
mod runner;
mod session;
mod supervisor;
mod variables;
mod wire;

pub use archive::Files;
pub use docker::ImageBuild;
pub use isolated::{Collect, Isolated};
pub use output::{Console, Logs};
pub use runner::{Runner, RunnerOptions};
pub use session::{Job, Ran, Session};
pub use supervisor::{MODE_ARGUMENT, confine_main};
pub use variables::belongs_to_runner;

/// What `$(NAME)` stands for. Steps get each as a variable too.
pub type Values = std::collections::BTreeMap<String, String>;

/// Runs file work off the async threads.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> std::io::Result<T> + Send + 'static,
) -> std::io::Result<T> {
    tokio::task::spawn_blocking(work).await?
}

/// No lock in this crate guards state that a panic could leave half written.
pub(crate) fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
