situation: The content verified in sandbox, and failed there when it was deployed again.
config: {environments: {production: {requires: sandbox, deploy: [{argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}]}}}
steps:
  - ship: {files: {app/after-deploy.sh: "[ ! -e __TARGET__/full ]"}}
  - target: {full: ""}
  - rerun: all
  - plan: {gives: awaiting_approval, inputs: {redeploy: "true"}}
  - approve
  - release: failed deploy_failed
  - merge
  - run: {event: push, environment: production}
  - plan
expect:
  outcome: blocked
  reason: promotion_failed
  family: policy
  deploys: 3
  ledger: [started, released, started, failed]
