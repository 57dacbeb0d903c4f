//! What calls the tools. Each reaches the release only through a [`Dispatcher`](super::Dispatcher).

mod conversation;
mod fixed;
mod mcp;

pub(super) use conversation::converse;
pub use fixed::fixed_order;
pub use mcp::{Workspace, serve_mcp};
