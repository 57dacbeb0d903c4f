situation: The receipt cannot be committed after the deploy, so `record` commits it without deploying again.
steps:
  - approved
  - fault: {request: /git/refs, skip: 1, effect: {status: 403}}
  - release: failed receipt_not_committed
  - heal
  - record
expect: {outcome: released, deploys: 1, ledger: [started, released]}
