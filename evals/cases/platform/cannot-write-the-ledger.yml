situation: The release job may only read the repository, which is found before deploying.
steps:
  - approved
  - release: {permissions: {contents: read}}
expect:
  outcome: error
  reason: permission_missing
  family: platform
  exit: 3
  says: "contents: write"
  deploys: 0
  ledger: []
