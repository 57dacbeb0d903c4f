situation: The run has sandbox's approval only, and the production job starts.
config: {environments: {production: {requires: sandbox, deploy: [{argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}]}}}
steps:
  - ship
  - to: production
  - plan: awaiting_approval
  - release
expect:
  outcome: refused
  reason: approval_missing
  family: approval
  deploys: 1
  ledger: [started, released, refused]
