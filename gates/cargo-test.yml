# Every test of the workspace.
version: "2"
setup:
  # Where there is a lock file, it must be up to date. `find` passes on the failure of a command that ends in `+`.
  - [find, ., -maxdepth, "1", -name, Cargo.toml,
     -exec, test, -e, Cargo.lock, ";", -exec, cargo, fetch, --locked, --manifest-path, "{}", +]
  - [cargo, fetch]
argv: [cargo, test, --offline, --workspace, --no-fail-fast]
env: {CARGO_HOME: "", CARGO_INCREMENTAL: "0"} # an empty CARGO_HOME means ~/.cargo
cache: [~/.cargo/registry, ~/.cargo/git]
