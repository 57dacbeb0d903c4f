situation: The `github-token` input is empty.
steps:
  - plan: {inputs: {github-token: ""}}
expect: {outcome: error, reason: usage_invalid, family: platform, exit: 2, says: github-token, deploys: 0, ledger: []}
