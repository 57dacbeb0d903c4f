situation: A person approves, and an administrator then skips the environment's other rules.
steps:
  - github: {environments: {sandbox: {reviewers: [rita], wait_minutes: 5}}}
  - approved
  - review: {by: admin, state: skipped}
  - release
expect: {outcome: refused, reason: approval_bypassed, family: approval, deploys: 0, ledger: [refused]}
