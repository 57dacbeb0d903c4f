situation: A change goes through sandbox and a squash merge to production, with the same built files.
config: {environments: {production: {requires: sandbox, deploy: [{argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}]}}}
steps:
  - ship
  - merge: {how: squash}
  - run: {event: push, environment: production}
  - approved
  - release
  - record
expect:
  outcome: released
  deploys: 2
  ledger: [started, released, started, released]
  live: {production/index.html: change 1}
  receipt: {/environment: production, /plan/intent/kind: promote}
