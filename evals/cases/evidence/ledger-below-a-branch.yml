situation: A branch named `sentinel` leaves git no room for `sentinel/ledger`.
steps:
  - commit: {branch: sentinel}
  - approved
  - release
expect:
  outcome: error
  reason: ledger_unwritable
  family: evidence
  exit: 3
  says: "beside the branch `sentinel`"
  deploys: 0
