situation: The only reviewer is a team, and GitHub leaves the team out of the reviewers for this token.
steps:
  - github: {environments: {sandbox: {reviewers: [acme/operators], teams: omitted}}}
  - approved
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released]}
