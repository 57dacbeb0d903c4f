//! What the release job works with, before and after it spends the grant.

use super::platform::Platform;
use crate::evidence::{Digest, Plan, Result, Subject};
use crate::release::approval::GrantSource;
use crate::release::handover::Handover;
use crate::release::live::Archive;
use crate::release::settings::Settings;
use crate::repo::Repo;
use crate::step::Runner;

/// The release job's plan, rules and surroundings.
pub(super) struct ReleaseInput {
    pub(super) platform: Box<dyn Platform>,
    pub(super) grants: Box<dyn GrantSource>,
    pub(super) settings: Settings,
    pub(super) subject: Subject,
    pub(super) digest: Digest,
    /// The plan, or why it cannot be used. That refusal waits until the grant is asked for, so that it gets a receipt.
    pub(super) plan: Result<Plan>,
    pub(super) repo: Result<Repo>,
    pub(super) handover: Handover,
    pub(super) archive: Archive,
    pub(super) runner: Runner,
}
