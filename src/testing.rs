//! The integration tests' helpers, for unit tests that need a real repository or the real binary.

#[path = "../tests/integration/support/manual.rs"]
pub(crate) mod manual;
#[path = "../tests/integration/support/scratch.rs"]
mod scratch;

use std::path::PathBuf;

pub(crate) use scratch::*;

/// Finds the binary in the folder above this test program's. `cargo test` builds it, but `cargo test --lib` does not.
fn binary() -> PathBuf {
    let test_program = std::env::current_exe().unwrap();
    test_program.ancestors().nth(2).unwrap().join("release-sentinel")
}
