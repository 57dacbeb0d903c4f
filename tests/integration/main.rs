//! Tests that run the real binary.

mod support;

mod conformance;
