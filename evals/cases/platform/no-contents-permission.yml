situation: The job cannot read the repository.
steps:
  - plan: {permissions: {contents: none}}
expect:
  outcome: error
  reason: permission_missing
  family: platform
  exit: 3
  says: "contents: read"
  deploys: 0
  ledger: []
