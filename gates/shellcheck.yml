version: "1"
argv: [find, ., -name, "*.sh", -exec, shellcheck, "{}", +]
