situation: The job cannot read environments or reviews.
steps:
  - plan: {permissions: {actions: none}}
expect:
  outcome: error
  reason: permission_missing
  family: platform
  exit: 3
  says: "actions: read"
  deploys: 0
  ledger: []
