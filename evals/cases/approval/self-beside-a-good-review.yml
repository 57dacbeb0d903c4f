situation: The author approves as well as a reviewer, and either may have let the job through.
steps:
  - approved
  - approve: {by: alice}
  - release
expect: {outcome: refused, reason: self_approval, family: approval, deploys: 0, ledger: [refused]}
