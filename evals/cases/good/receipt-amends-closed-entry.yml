situation: Another release closes the entry before `record` brings the kept receipt, which becomes an amendment.
steps:
  - approved
  - fault: {request: /git/refs, skip: 1, effect: {status: 403}}
  - release: failed receipt_not_committed
  - heal
  - ship
  - use: 1
  - record
expect:
  outcome: released
  deploys: 2
  ledger: [started, interrupted, started, released, amended released]
  live: {sandbox/index.html: change 2}
