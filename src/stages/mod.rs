//! The work of a release: scope, policy, gates, builds, deploy, verification and rollback.

pub mod checkout;
pub mod checks;
pub mod deploy;
mod links;
pub mod policy;
pub mod scope;
