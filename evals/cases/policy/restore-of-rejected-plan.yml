situation: The `restore` input names a plan that was never released.
steps:
  - plan: awaiting_approval
  - reject
  - record: rejected approval_rejected
  - run: {event: workflow_dispatch, inputs: {restore: __DIGEST_1__}}
  - plan
expect: {outcome: blocked, reason: restore_invalid, family: policy, deploys: 0, ledger: [rejected]}
