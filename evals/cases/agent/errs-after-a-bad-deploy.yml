situation: The deploy fails and then the endpoint does. The earlier release still comes back.
model: [until: rollback_release, status: 401]
steps:
  - ship
  - open: {files: {app/index.html: second, app/after-deploy.sh: exit 3}}
  - approved
  - release
expect:
  outcome: rolled_back
  reason: deploy_failed
  family: deployment
  deploys: 3
  ledger: [started, released, started, rolled_back]
  live: {sandbox/index.html: change 1}
