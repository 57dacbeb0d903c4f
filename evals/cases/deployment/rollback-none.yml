situation: The deploy fails where rollback is off, as for a migration.
config: {environments: {sandbox: {rollback: none}}}
steps:
  - ship
  - open: {files: {app/index.html: second, app/after-deploy.sh: exit 3}}
  - approved
  - release
expect:
  outcome: failed
  reason: deploy_failed
  family: deployment
  deploys: 2
  ledger: [started, released, started, failed]
  live: {sandbox/index.html: second}
