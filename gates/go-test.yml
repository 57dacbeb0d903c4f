version: "1"
setup: [[go, mod, download]]
argv: [go, test, ./...]
