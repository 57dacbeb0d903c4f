situation: No listed reviewer could qualify, which the plan says early.
steps:
  - github: {environments: {sandbox: {reviewers: [alice]}}}
  - plan
expect: {outcome: refused, reason: self_approval, family: approval, says: allow_self, deploys: 0, ledger: []}
