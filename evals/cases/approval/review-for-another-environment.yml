situation: The run's only approval is for another environment.
steps:
  - plan: awaiting_approval
  - review: {environment: staging}
  - release
expect: {outcome: refused, reason: approval_missing, family: approval, deploys: 0, ledger: [refused]}
