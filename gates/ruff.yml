version: "1"
argv: [ruff, check, .]
