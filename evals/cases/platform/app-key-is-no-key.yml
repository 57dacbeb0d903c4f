situation: The App's private key is not one.
steps:
  - plan: {app: true, inputs: {app-private-key: a password}}
expect:
  outcome: error
  reason: usage_invalid
  family: platform
  exit: 2
  says: app-private-key
  deploys: 0
  ledger: []
