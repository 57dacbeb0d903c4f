//! What calls the tools. Each has only a [`Dispatcher`](super::Dispatcher), and none can skip its `finish`.

mod conversation;
mod fixed;

pub(super) use conversation::converse;
pub use fixed::fixed_order;
