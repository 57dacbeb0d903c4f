//! The ledger: written through its library with real git, and read by the real binary.
#![allow(clippy::unwrap_used, clippy::expect_used)]

mod book;
mod commands;
mod format;
mod races;
mod rules;
mod signing;
mod tampering;
