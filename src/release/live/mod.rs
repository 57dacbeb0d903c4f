//! What is live in an environment, and the earlier releases that a rollback, promotion or restore takes its files from.

mod previous;
mod reuse;

pub(super) use previous::{PreviousRelease, candidates, expired, latest_commit, rollback_of};
pub(super) use reuse::BuildSource;
