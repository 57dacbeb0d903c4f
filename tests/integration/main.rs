//! Tests that run the real binary.

mod support;

mod act;
mod actions;
mod agent;
mod builds;
mod builtin_gates;
mod conformance;
mod containers;
mod examples;
mod gates;
mod isolation;
mod mcp;
mod doctor;
mod examples;
mod layers;
mod promotion;
mod report;
