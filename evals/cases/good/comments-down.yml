situation: A failure to comment, or to post a check, never changes a release's outcome.
steps:
  - approved
  - fault: {request: /comments|/check-runs, effect: {status: 422}}
  - release
  - record
expect: {outcome: released, deploys: 1, ledger: [started, released]}
