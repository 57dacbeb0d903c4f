situation: The files that sandbox had have expired, and production never gets a rebuild.
config: {environments: {production: {requires: sandbox, deploy: [{argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}]}}}
steps:
  - ship
  - github: {expire_artifacts: true}
  - merge
  - run: {event: push, environment: production}
  - plan
expect:
  outcome: blocked
  reason: earlier_build_unavailable
  family: deployment
  deploys: 1
  ledger: [started, released]
