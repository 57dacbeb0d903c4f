# Fails if rustfmt would change a file.
version: "1"
setup: [[rustup, component, add, rustfmt]] # the official image leaves it out
argv: [cargo, fmt, --all, --check]
