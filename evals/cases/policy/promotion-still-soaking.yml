situation: The soak time in sandbox is not over.
config: {environments: {production: {requires: sandbox, soak_minutes: 600, deploy: [{argv: [./deploy.sh]}]}}}
steps:
  - ship
  - merge
  - run: {event: push, environment: production}
  - plan
expect: {outcome: blocked, reason: promotion_soaking, family: policy, deploys: 1, ledger: [started, released]}
