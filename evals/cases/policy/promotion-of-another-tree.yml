situation: The merge brought in other changes, so its tree never was in sandbox.
config: {environments: {production: {requires: sandbox, deploy: [{argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}]}}}
steps:
  - ship
  - commit: {files: {app/other.html: other}}
  - merge
  - run: {event: push, environment: production}
  - plan
expect:
  outcome: blocked
  reason: promotion_missing
  family: policy
  says: sandbox
  deploys: 1
  ledger: [started, released]
