# Every test of the workspace.
version: "1"
setup: [[cargo, fetch]]
argv: [cargo, test, --offline, --workspace, --no-fail-fast]
env: {CARGO_HOME: "", CARGO_INCREMENTAL: "0"} # an empty CARGO_HOME means ~/.cargo
cache: [~/.cargo/registry, ~/.cargo/git]
