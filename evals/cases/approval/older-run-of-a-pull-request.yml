situation: Two runs plan one commit, and the older is approved after the newer has deployed.
steps:
  - plan: awaiting_approval
  - run
  - approved
  - release: released
  - use: 1
  - approve
  - release
expect: {outcome: refused, reason: superseded, family: approval, deploys: 1, ledger: [started, released, refused]}
