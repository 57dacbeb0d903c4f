situation: The earlier build has expired, which the plan says; it is never rebuilt.
steps:
  - ship
  - github: {expire_artifacts: true}
  - open: {files: {app/after-deploy.sh: exit 3}}
  - approved
  - release
expect:
  outcome: failed
  reason: deploy_failed
  family: deployment
  deploys: 2
  ledger: [started, released, started, failed]
  receipt: {/plan/verdict: REVIEW}
