# go vet on every package of the module.
version: "1"
setup: [[go, mod, download]]
argv: [go, vet, ./...]
env: {GOPATH: "", GOFLAGS: -modcacherw} # an empty GOPATH means ~/go
cache: [~/go/pkg/mod/cache/download, ~/.cache/go-build]
