//! A stateful stand-in for GitHub on loopback, holding one real git repository.

mod access;
mod actions;
mod artifacts;
mod checks;
mod comments;
mod contents;
mod control;
mod environments;
mod events;
mod faults;
mod git_data;
mod history;
mod http;
mod identity;
mod objects;
mod pulls;
mod routes;
mod server;
mod shapes;
mod smart_http;
mod state;

pub use access::Permissions;
pub use actions::{Job, JobSpec, Review, Run};
pub use artifacts::{Artifact, Files};
pub use checks::Check;
pub use comments::Comment;
pub use environments::{Environment, Rule};
pub use events::Trigger;
pub use faults::{Effect, Fault};
pub use history::{Commit, Merge};
pub use identity::{APP_ID, Oidc, app_private_key};
pub use objects::git;
pub use pulls::{NewPull, Pull};
pub use server::{Exchange, GitHub, Options};
pub(crate) use server::{Listener, runtime};
pub use state::{State, Urls};
