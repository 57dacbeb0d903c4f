situation: A named secret is not set, which is found before the grant is spent.
steps:
  - approved
  - release: {env: {DEPLOY_TOKEN: null}}
  - record
expect:
  outcome: refused
  reason: secret_missing
  family: deployment
  says: DEPLOY_TOKEN
  deploys: 0
  ledger: [refused]
