situation: Production is frozen on the default branch while a plan for the sandbox waits.
config: {environments: {production: {requires: sandbox, deploy: [{argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}]}}}
steps:
  - ship
  - merge
  - open
  - plan: awaiting_approval
  - commit: {config: {environments: {production: {freeze: [{from: 2020-01-01, until: 2099-01-01}]}}}}
  - approve
  - release
  - record
expect: {outcome: released, deploys: 2, ledger: [started, released, started, released]}
