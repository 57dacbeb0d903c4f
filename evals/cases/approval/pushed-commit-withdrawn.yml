situation: The branch loses the pushed commit during the wait.
steps:
  - commit
  - run: {event: push}
  - approved
  - rewind: main
  - release
expect: {outcome: refused, reason: head_moved, family: approval, deploys: 0, ledger: [refused]}
