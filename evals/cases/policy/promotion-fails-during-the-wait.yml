situation: The content fails in sandbox after production was planned, which is seen under the lock.
config: {environments: {production: {requires: sandbox, deploy: [{argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}]}}}
steps:
  - ship: {files: {app/after-deploy.sh: "[ ! -e __TARGET__/full ]"}}
  - to: production
  - approved
  - target: {full: ""}
  - run: {inputs: {redeploy: "true"}}
  - approved
  - release: failed deploy_failed
  - use: 2
  - release
expect:
  outcome: refused
  reason: promotion_failed
  family: policy
  deploys: 3
  ledger: [started, released, started, failed, refused]
