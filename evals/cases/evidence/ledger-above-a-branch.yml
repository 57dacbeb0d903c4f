situation: A branch below `sentinel/ledger` leaves git no room for that name.
steps:
  - commit: {branch: sentinel/ledger/old}
  - approved
  - release
expect:
  outcome: error
  reason: ledger_unwritable
  family: evidence
  exit: 3
  says: "beside the branch `sentinel/ledger/old`"
  deploys: 0
