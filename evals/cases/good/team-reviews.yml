situation: The reviewers are a team, whose members the token cannot list.
steps:
  - github: {environments: {sandbox: {reviewers: [acme/operators]}}}
  - approved
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released]}
