version: "1"
setup: [[cargo, fetch]]
argv: [cargo, test, --offline, --workspace]
