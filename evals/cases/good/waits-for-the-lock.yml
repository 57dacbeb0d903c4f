situation: A second release waits, says who holds the environment, and then takes its turn.
steps:
  - approved
  - hold: true
  - release: {background: true}
  - await_deploys: 1
  - open
  - approved
  - release: {background: true}
  - await_log: Waiting for it
  - hold: false
  - finish
  - use: 1
  - finish
expect:
  outcome: released
  deploys: 2
  ledger: [started, released, started, released]
  live: {sandbox/index.html: change 2}
