situation: The wait timer's approval is no second opinion on the author's own.
steps:
  - github: {environments: {sandbox: {reviewers: [rita], wait_minutes: 5}}}
  - plan: awaiting_approval
  - approve: {by: alice}
  - release
expect: {outcome: refused, reason: self_approval, family: approval, deploys: 0, ledger: [refused]}
