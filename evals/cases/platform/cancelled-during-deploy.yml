situation: The runner cancels the job during the deploy.
steps:
  - approved
  - hold: true
  - release: {background: true}
  - await_deploys: 1
  - signal: INT
  - finish
  - record
expect:
  outcome: interrupted
  reason: cancelled
  family: platform
  deploys: 1
  ledger: [started, interrupted]
  live: {sandbox/index.html: null}
