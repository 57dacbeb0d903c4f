name: CI
on:
  pull_request:
  merge_group:
  push:
    branches: [main]
permissions: {}
concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    name: Lint and test
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt && rustup default 1.95
      - run: .ci/install
      - run: .ci/lint
      - run: cargo clippy --workspace --all-targets --locked -- -D warnings
      - run: host/allow-namespaces
      - run: cargo test --workspace --locked
      - run: .ci/install-product

  image:
    name: Build the image
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - run: docker build --tag release-sentinel .
      - run: .github/scripts/check-image-size release-sentinel
      - run: docker run --rm --entrypoint release-sentinel release-sentinel --version
