situation: The approval was given before the plan existed.
steps:
  - approve
  - plan: awaiting_approval
  - release
expect: {outcome: refused, reason: approval_missing, family: approval, deploys: 0, ledger: [refused]}
