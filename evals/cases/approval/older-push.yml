situation: The run of an earlier push is approved after a later push has deployed.
steps:
  - commit
  - run: {event: push}
  - approved
  - commit
  - run: {event: push}
  - approved
  - release: released
  - use: 1
  - release
expect:
  outcome: refused
  reason: superseded
  family: approval
  deploys: 1
  ledger: [started, released, refused]
  live: {sandbox/index.html: change 2}
