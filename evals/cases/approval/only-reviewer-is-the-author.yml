situation: No listed reviewer could qualify, which the plan says early.
steps:
  - github: {environments: {sandbox: {reviewers: [alice]}}}
  - plan: awaiting_approval
  - approve: {by: alice}
  - release
expect:
  outcome: refused
  reason: self_approval
  family: approval
  deploys: 0
  ledger: [refused]
  receipt: {/plan/findings/0/rule: no_eligible_reviewer}
