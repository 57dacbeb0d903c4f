//! The work of a release: scope, policy, gates, builds, deploy, verification and rollback.

pub mod policy;
pub mod scope;
