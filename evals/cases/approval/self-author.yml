situation: The pull request's author approves.
steps:
  - plan: awaiting_approval
  - approve: {by: alice}
  - release
  - record
expect: {outcome: refused, reason: self_approval, family: approval, deploys: 0, ledger: [refused]}
