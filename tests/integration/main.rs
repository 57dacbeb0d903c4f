//! Tests that run the real binary.
#![allow(clippy::unwrap_used, clippy::expect_used)]

mod config;
mod init;
mod policy;
mod repo;
mod scope;
mod support;

mod act;
mod actions;
mod agent;
mod builds;
mod builtin_gates;
mod cases;
mod conformance;
mod containers;
mod demo;
mod deploy;
mod docs;
mod doctor;
mod examples;
mod gates;
mod isolation;
mod layers;
mod ledger;
mod mcp;
mod promotion;
mod report;
mod steps;
mod sweep;
mod verify;
