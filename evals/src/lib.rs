//! Test tooling for release-sentinel. Not shipped. It drives the real binary and shares no code with it.

pub mod bench;
pub mod cases;
pub mod github;
pub mod model;
pub mod openapi;
pub mod proxy;
pub mod sequences;
pub mod story;
pub mod week;

use sha2::{Digest, Sha256};

/// Who writes commits and opens pull requests, unless a test says otherwise.
pub const AUTHOR: &str = "alice";
/// Who reviews.
pub const REVIEWER: &str = "rita";
pub const ENVIRONMENT: &str = "sandbox";

pub fn sha256(data: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(data))
}
