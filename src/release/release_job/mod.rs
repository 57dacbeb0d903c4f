//! The workflow's `release` job, which goes from a sealed plan to a receipt. The demo runs the same code.

mod admission;
mod closing;
mod derivation;
mod in_actions;
mod input;
mod job;
mod local;
mod platform;
mod preparation;
mod running;

pub use job::ReleaseJob;

#[cfg(test)]
mod tests;
