situation: The release job starts though nobody has reviewed.
steps:
  - plan: awaiting_approval
  - release
  - record
expect: {outcome: refused, reason: approval_missing, family: approval, deploys: 0, ledger: [refused], conclusions: [failure]}
