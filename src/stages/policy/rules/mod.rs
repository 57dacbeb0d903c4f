//! Holds the policy rules, in a file each that is named by the rule's id.
//!
//! To add a rule:
//! 1. Write `ID.rs` here with a `RULE` constant. `new_executable.rs` is a short one to copy.
//! 2. Declare the module below and add it to `rules!`, whose order is the order of the findings.
//! 3. If it is on without being configured, add it to `DefaultRule` in `config/policy.rs`, so that it can be disabled.
//! 4. Give it a row in `docs/policy.md`, and a test in `tests/integration/policy.rs`.

use super::rule::PolicyRule;

macro_rules! rules {
    ($($id:ident),*) => { pub(super) const ALL: &[PolicyRule] = &[$($id::RULE),*]; };
}

pub(super) mod added_credential;
mod behind_base;
mod blocked_path;
mod config_changed;
mod credential_in_history;
mod escaping_symlink;
mod file_too_large;
mod ledger_changed;
mod lfs_attribute_lost;
mod lfs_file_changed;
mod lock_file_changed;
mod new_binary;
mod new_executable;
mod review_path;
pub(super) mod step_file_changed;
mod submodule_changed;
mod tests_deleted;
mod too_many_files;
mod too_many_lines;
mod workflow_changed;

rules![
    added_credential,
    escaping_symlink,
    lfs_attribute_lost,
    ledger_changed,
    blocked_path,
    too_many_files,
    too_many_lines,
    file_too_large,
    credential_in_history,
    review_path,
    workflow_changed,
    config_changed,
    step_file_changed,
    tests_deleted,
    lock_file_changed,
    submodule_changed,
    lfs_file_changed,
    new_binary,
    new_executable,
    behind_base
];
