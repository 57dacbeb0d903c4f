situation: The `restore` input names no receipt.
steps:
  - ship
  - run: {event: workflow_dispatch, inputs: {restore: 0123456789ab}}
  - plan
  - record
expect: {outcome: blocked, reason: restore_invalid, family: policy, deploys: 1, ledger: [started, released]}
