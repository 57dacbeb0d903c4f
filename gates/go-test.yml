# Every test of the module.
version: "1"
setup: [[go, mod, download]]
argv: [go, test, ./...]
env: {GOPATH: "", GOFLAGS: -modcacherw} # an empty GOPATH means ~/go
cache: [~/go/pkg/mod/cache/download]
