situation: The author approves, and GitHub spells the login in another letter case.
steps:
  - plan: awaiting_approval
  - approve: {by: ALICE}
  - release
expect: {outcome: refused, reason: self_approval, family: approval, deploys: 0, ledger: [refused]}
