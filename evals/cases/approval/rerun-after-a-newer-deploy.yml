situation: A push's run is run again after a pull request has deployed. Its plan asks for no approval that would be refused.
steps:
  - run: {event: push}
  - approved
  - release: released
  - ship
  - use: 1
  - rerun: all
  - plan
  - record
expect:
  outcome: refused
  reason: superseded
  family: approval
  check: [Run workflow]
  deploys: 2
  ledger: [started, released, started, released, refused]
