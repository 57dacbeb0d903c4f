//! What is live in an environment, and what a release would do to it.
//!
//! These files answer their questions as pure functions of the configuration and the ledger's state:
//!
//! | Question | File |
//! |---|---|
//! | How is a component built and deployed? | [`recipe`] |
//! | Which components need a release, and what will they be afterwards? | [`goal`] |
//! | Can a component be promoted, and has it soaked? | [`promotion`] |
//! | Which steps of which earlier release does a rollback run? | [`way_back`] |
//!
//! The others read what those need from the ledger, git, GitHub and the build store.

mod already_released;
mod archive;
mod built_files;
mod displacement;
mod goal;
mod inquiry;
mod left_live;
mod promotion;
mod recipe;
mod remaining_files;
mod restoration;
mod reverts;
mod rollback;
mod rules_changed;
mod store;
mod store_access;
mod tagging;
mod unrun_steps;
mod values;
mod way_back;

pub(super) use archive::Archive;
pub(super) use built_files::compare_built_files;
pub(super) use displacement::{Displacement, Losses};
pub(super) use goal::Goal;
pub(super) use inquiry::Inquiry;
pub(super) use reverts::{check_not_reverted, returning_changes};
pub(super) use rollback::{RollbackOutlook, live_release};
pub(super) use rules_changed::{check_rules_were_shown, compare_rules};
pub(super) use store_access::Upload;
pub use unrun_steps::mark_unrun_steps;
