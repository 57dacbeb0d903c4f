situation: The deploy changes a neighbour, which no rollback puts back.
config: {environments: {sandbox: {verify: {containment: [{url: __SITE__/neighbour, timeout_seconds: 3}]}}}}
steps:
  - target: {neighbour: untouched}
  - open: {files: {app/after-deploy.sh: echo changed >$target/neighbour}}
  - approved
  - release
  - record
expect: {outcome: failed, reason: containment_failed, family: verification, deploys: 1, ledger: [started, failed]}
