situation: A holder that is still running is never displaced, and the wait is bounded.
config: {environments: {sandbox: {lock_wait_seconds: 1}}}
steps:
  - approved
  - hold: true
  - release: {background: true}
  - await_deploys: 1
  - open
  - approved
  - release
  - record
  - hold: false
  - use: 1
  - finish: released
expect:
  outcome: refused
  reason: lock_timeout
  family: deployment
  says: pull request 1
  deploys: 1
  ledger: [started, refused, released]
