situation: GitHub gives an empty value for a secret that the environment lacks.
steps:
  - approved
  - release: {env: {DEPLOY_TOKEN: ""}}
expect:
  outcome: refused
  reason: secret_missing
  family: deployment
  says: DEPLOY_TOKEN
  deploys: 0
  ledger: [refused]
