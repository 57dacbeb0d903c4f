situation: GitHub spells the environment `Sandbox`, and names ignore case.
steps:
  - github: {environments: {Sandbox: {reviewers: [rita]}}}
  - approved
  - release: {environment: SANDBOX}
expect: {outcome: released, deploys: 1, ledger: [started, released]}
