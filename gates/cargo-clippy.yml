version: "1"
setup: [[cargo, fetch]]
argv: [cargo, clippy, --offline, --workspace, --all-targets, --, -D, warnings]
