version: "1"
argv: [actionlint]
