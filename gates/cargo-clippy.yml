# Clippy on every target of the workspace, with warnings as errors.
version: "1"
setup:
  - [rustup, component, add, clippy] # the official image leaves it out
  - [cargo, fetch]
argv: [cargo, clippy, --offline, --workspace, --all-targets, --, -D, warnings]
env: {CARGO_HOME: "", CARGO_INCREMENTAL: "0"} # an empty CARGO_HOME means ~/.cargo
cache: [~/.cargo/registry, ~/.cargo/git]
