# Every test of the module.
version: "2"
setup: [[go, mod, download]]
argv: [go, test, -count=1, ./...] # the cache may hold results, which go by files' times
env: {GOPATH: "", GOFLAGS: -modcacherw} # an empty GOPATH means ~/go
cache: [~/go/pkg/mod/cache/download, ~/.cache/go-build]
