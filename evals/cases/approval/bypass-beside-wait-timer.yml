situation: An administrator skips the review, which GitHub lists twice beside the wait timer's approval.
steps:
  - github: {environments: {sandbox: {reviewers: [rita], wait_minutes: 5}}}
  - plan: awaiting_approval
  - review: {by: admin, state: skipped}
  - review: {by: admin, state: skipped}
  - release
expect: {outcome: refused, reason: approval_bypassed, family: approval, deploys: 0, ledger: [refused]}
