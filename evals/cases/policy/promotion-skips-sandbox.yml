situation: Content goes for production that never was in sandbox.
config: {environments: {production: {requires: sandbox, deploy: [{argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}]}}}
steps:
  - merge
  - run: {event: push, environment: production}
  - plan
  - record
expect: {outcome: blocked, reason: promotion_missing, family: policy, says: sandbox, deploys: 0, ledger: [blocked]}
