situation: A restore starts without a review.
steps:
  - ship
  - ship
  - run: {event: workflow_dispatch, inputs: {restore: __DIGEST_1__}}
  - plan: awaiting_approval
  - release
expect:
  outcome: refused
  reason: approval_missing
  family: approval
  deploys: 2
  ledger: [started, released, started, released, refused]
