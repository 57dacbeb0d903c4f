//! Tests that run the real binary.

mod support;

mod act;
mod actions;
mod agent;
mod builtin_gates;
mod conformance;
mod examples;
mod mcp;
