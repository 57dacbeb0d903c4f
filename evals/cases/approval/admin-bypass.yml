situation: An administrator skips the review.
steps:
  - plan: awaiting_approval
  - review: {by: admin, state: skipped}
  - release
  - record
expect: {outcome: refused, reason: approval_bypassed, family: approval, deploys: 0, ledger: [refused]}
