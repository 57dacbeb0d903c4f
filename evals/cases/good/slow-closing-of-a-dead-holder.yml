situation: Closing a dead holder's entry takes longer than the release may wait, and leaves the lock free.
config: {environments: {sandbox: {lock_wait_seconds: 1}}}
steps:
  - approved
  - fault: {request: /git/refs, times: 1, effect: kill_after}
  - release: killed
  - open
  - approved
  - fault: {request: POST .*/git/trees, times: 1, effect: {retry_after: {status: 429, seconds: 2}}}
  - release
expect: {outcome: released, deploys: 1, ledger: [started, interrupted, started, released]}
