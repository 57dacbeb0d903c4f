situation: The wait timer has run out, and no person has approved.
steps:
  - github: {environments: {sandbox: {reviewers: [rita], wait_minutes: 5}}}
  - plan: awaiting_approval
  - release
expect: {outcome: refused, reason: approver_is_bot, family: approval, deploys: 0, ledger: [refused]}
