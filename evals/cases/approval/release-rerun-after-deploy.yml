situation: The release job alone is re-run after it deployed, and GitHub does not ask again.
steps:
  - ship
  - rerun: release
  - release
expect:
  outcome: refused
  reason: attempt_mismatch
  family: approval
  says: all jobs
  deploys: 1
  ledger: [started, released]
