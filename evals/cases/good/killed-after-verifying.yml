situation: The job is killed as it commits the receipt, and `record` commits the one that it kept.
steps:
  - approved
  - fault: {request: /git/refs, skip: 1, times: 1, effect: kill_before}
  - release: killed
  - record
expect: {outcome: released, deploys: 1, ledger: [started, released]}
