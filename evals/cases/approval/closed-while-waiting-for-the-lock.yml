situation: The grant is checked again when a waiting release's turn comes.
steps:
  - approved
  - hold: true
  - release: {background: true}
  - await_deploys: 1
  - open
  - approved
  - release: {background: true}
  - await_log: Waiting for it
  - close
  - hold: false
  - finish
  - use: 1
  - finish: released
expect:
  outcome: refused
  reason: pull_request_closed
  family: approval
  deploys: 1
  ledger: [started, released, refused]
