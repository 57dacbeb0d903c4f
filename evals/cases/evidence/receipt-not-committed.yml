situation: The ledger stops taking commits during the deploy, so the job fails and keeps the receipt.
steps:
  - approved
  - fault: {request: /git/refs, skip: 1, effect: {status: 503}}
  - release
expect: {outcome: failed, reason: receipt_not_committed, family: evidence, deploys: 1, ledger: [started]}
