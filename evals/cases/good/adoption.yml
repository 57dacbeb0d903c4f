situation: The pull request that adds the workflow and the configuration is checked, and cannot release on its own rules.
files: {.github/release-sentinel.yml: null, .github/workflows/release.yml: null}
steps:
  - open: {config: {}, files: {.github/workflows/release.yml: "name: Release"}}
  - plan
  - record
expect: {outcome: checked, deploys: 0, ledger: []}
