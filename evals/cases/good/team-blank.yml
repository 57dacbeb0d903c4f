situation: The only reviewer is a team, and GitHub says nothing about the team for this token.
steps:
  - github: {environments: {sandbox: {reviewers: [acme/operators], teams: blank}}}
  - approved
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released]}
