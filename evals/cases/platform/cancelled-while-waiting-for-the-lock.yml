situation: A release that waits for the lock is cancelled, and the holder is not disturbed.
steps:
  - approved
  - hold: true
  - release: {background: true}
  - await_deploys: 1
  - open
  - approved
  - release: {background: true}
  - await_log: Waiting for it
  - signal: TERM
  - finish
  - record
  - hold: false
  - use: 1
  - finish: released
expect:
  outcome: interrupted
  reason: cancelled
  family: platform
  deploys: 1
  ledger: [started, interrupted, released]
