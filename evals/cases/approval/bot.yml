situation: A custom rule's App gives the only approval.
steps:
  - plan: awaiting_approval
  - approve: {by: "gatekeeper[bot]"}
  - release
  - record
expect: {outcome: refused, reason: approver_is_bot, family: approval, deploys: 0, ledger: [refused]}
