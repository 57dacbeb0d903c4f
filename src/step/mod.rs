//! Runs one step, on the host or in a container.
//!
//! Either way the step's commands are children of a supervisor: this same program, started in a hidden mode, which takes
//! orders on its standard input and ends everything below it when that input closes.
//!
//! A job has one [`Runner`]. `isolated` uses it to run gates and builds, `image_build` to build Dockerfiles,
//! `changes` to run the steps of that name, and `session` to run deploy steps and probes.

mod archive;
mod cache;
mod cache_store;
mod changes;
mod chores;
mod contribution;
mod docker;
mod engines;
mod execution;
mod exit;
mod folders;
mod host;
mod image_build;
mod isolated;
mod output;
mod repositories;
mod runner;
mod saved_plans;
mod scratch;
mod session;
mod supervisor;
mod variables;
mod workplace;

pub use archive::Files;
pub use cache_store::{CacheHashes, CacheSource, CacheStore};
pub use changes::{ChangesRun, MAX_CHANGES_BYTES, SecretNames};
pub use chores::TemporaryFolder;
pub use docker::{ImageAccess, ImageRefusal};
pub use engines::has_open_port as has_open_engine_port;
pub use image_build::{ImageBuild, ImageResult, PUBLIC_OUTPUT_ADVICE};
pub use isolated::{Collect, Isolated};
pub use output::{Console, Logs, holds_password};
pub use repositories::Repositories;
pub use runner::{Runner, RunnerOptions};
pub use scratch::{ScratchFolder, scratch};
pub use session::{Ran, Session, SessionStep};
pub use supervisor::{MODE_ARGUMENT, confine_main};
pub use variables::{Values, belongs_to_runner};
