situation: The job that builds the artifact uploads it with the action's defaults, which leave out `.htaccess`.
config: {builds: {site: {argv: null, artifact: site}}}
files:
  .github/workflows/release.yml: |
    jobs:
      build:
        steps:
          - {uses: actions/checkout@v6, with: {ref: '${{ github.event.pull_request.head.sha || github.sha }}'}}
          - {uses: actions/upload-artifact@v7, with: {name: site}}
steps:
  - artifact: {name: site, files: {index.html: built}}
  - plan
  - record
expect:
  outcome: blocked
  reason: build_failed
  family: gate
  says: "give `actions/upload-artifact` the input `include-hidden-files: true`"
  deploys: 0
  ledger: [blocked]
