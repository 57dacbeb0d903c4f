//! Git, by fixed argv, with paths as bytes.
