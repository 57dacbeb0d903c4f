//! Test tooling for release-sentinel. Not shipped.
