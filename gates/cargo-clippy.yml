# Clippy on every target of the workspace, with warnings as errors.
version: "2"
setup:
  - [rustup, component, add, clippy] # the official image leaves it out
  # Where there is a lock file, it must be up to date. `find` passes on the failure of a command that ends in `+`.
  - [find, ., -maxdepth, "1", -name, Cargo.toml,
     -exec, test, -e, Cargo.lock, ";", -exec, cargo, fetch, --locked, --manifest-path, "{}", +]
  - [cargo, fetch]
argv: [cargo, clippy, --offline, --workspace, --all-targets, --, -D, warnings]
env: {CARGO_HOME: "", CARGO_INCREMENTAL: "0"} # an empty CARGO_HOME means ~/.cargo
cache: [~/.cargo/registry, ~/.cargo/git]
