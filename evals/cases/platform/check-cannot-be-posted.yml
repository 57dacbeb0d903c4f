situation: The plan job may not post the approval check, so nobody is asked to approve blind.
steps:
  - plan: {permissions: {checks: read}}
expect:
  outcome: error
  reason: permission_missing
  family: platform
  exit: 3
  says: "checks: write"
  deploys: 0
  ledger: []
