situation: The lock's holder was killed, so the next release closes its entry as interrupted.
steps:
  - approved
  - fault: {request: /git/refs, times: 1, effect: kill_after}
  - release: killed
  - open
  - approved
  - release
expect: {outcome: released, deploys: 1, ledger: [started, interrupted, started, released]}
