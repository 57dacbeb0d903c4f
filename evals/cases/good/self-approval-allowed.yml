situation: "`allow_self` lets the author approve."
config: {environments: {sandbox: {approval: {allow_self: true}}}}
steps:
  - github: {environments: {sandbox: {reviewers: [alice]}}}
  - plan: awaiting_approval
  - approve: {by: alice}
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released]}
