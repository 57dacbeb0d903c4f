situation: The deploy fails, and the earlier release comes back.
steps:
  - ship
  - open: {files: {app/index.html: second, app/after-deploy.sh: exit 3}}
  - approved
  - release
  - record
expect:
  outcome: rolled_back
  reason: deploy_failed
  family: deployment
  deploys: 3
  ledger: [started, released, started, rolled_back]
  live: {sandbox/index.html: change 1}
