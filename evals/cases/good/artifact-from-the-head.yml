situation: The job that builds the artifact checks out the head. Another job tests the merge, and uploads under a name that varies.
config: {builds: {site: {argv: null, artifact: site}}}
files:
  .github/workflows/release.yml: |
    jobs:
      test:
        steps:
          - {uses: actions/checkout@v6}
          - {uses: actions/upload-artifact@v7, with: {name: '${{ matrix.os }}-coverage'}}
      build:
        steps:
          - {uses: actions/checkout@v6, with: {ref: '${{ github.event.pull_request.head.sha || github.sha }}'}}
          - {uses: actions/upload-artifact@v7, with: {name: site, include-hidden-files: true}}
steps:
  - artifact: {name: site, files: {index.html: built}}
  - approved
  - release
expect:
  outcome: released
  deploys: 1
  ledger: [started, released]
  live: {sandbox/index.html: built}
