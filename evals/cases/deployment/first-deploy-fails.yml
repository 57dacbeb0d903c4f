situation: The deploy fails, and there is no earlier release to go back to.
steps:
  - open: {files: {app/after-deploy.sh: exit 3}}
  - approved
  - release
  - record
expect: {outcome: failed, reason: deploy_failed, family: deployment, deploys: 1, ledger: [started, failed]}
