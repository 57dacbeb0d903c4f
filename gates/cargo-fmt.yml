version: "1"
argv: [cargo, fmt, --all, --check]
