//! GitHub and its runner.
