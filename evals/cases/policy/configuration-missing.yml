situation: The default branch has the workflow and no configuration.
files: {.github/release-sentinel.yml: null}
steps: [plan]
expect:
  outcome: error
  reason: config_missing
  family: policy
  exit: 2
  says: .github/release-sentinel.yml
  deploys: 0
  ledger: []
