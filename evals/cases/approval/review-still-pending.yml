situation: The only review is still pending.
steps:
  - plan: awaiting_approval
  - review: {state: pending}
  - release
expect: {outcome: refused, reason: approval_missing, family: approval, deploys: 0, ledger: [refused]}
