situation: A reviewer pastes the deploy's secret into the review, and it stays out of the ledger.
steps:
  - plan: awaiting_approval
  - approve: {comment: Use deploy-secret-4f1d9c27b8.}
  - release
  - record
expect: {outcome: released, deploys: 1, ledger: [started, released]}
