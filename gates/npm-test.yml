version: "1"
setup: [[npm, ci]]
argv: [npm, test]
