situation: A pull request's run has released it to the sandbox and promoted it. A new title asks in neither.
config: {environments: {production: {requires: sandbox, deploy: [{argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}]}}}
steps:
  - ship
  - to: production
  - approved
  - release: released
  - run
  - plan
  - record
  - to: production
  - plan
  - record
expect: {outcome: already_released, deploys: 2, ledger: [started, released, started, released]}
