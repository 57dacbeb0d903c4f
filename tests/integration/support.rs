//! What the integration tests share.

pub(crate) mod manual;
mod scratch;

use sha2::{Digest, Sha256};

pub(crate) use scratch::*;

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_release-sentinel");

fn binary() -> &'static str {
    BINARY
}

pub(crate) fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}
