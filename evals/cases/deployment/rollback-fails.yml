situation: The deploy fails, and so does the earlier release's.
steps:
  - ship: {files: {app/before-deploy.sh: "[ ! -e __TARGET__/full ]"}}
  - open: {files: {app/after-deploy.sh: "touch __TARGET__/full; exit 3"}}
  - approved
  - release
  - record
expect:
  outcome: failed
  reason: deploy_failed
  family: deployment
  deploys: 3
  ledger: [started, released, started, failed]
