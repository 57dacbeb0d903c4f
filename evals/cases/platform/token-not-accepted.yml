situation: The token is not one that GitHub knows.
steps:
  - plan: {inputs: {github-token: an-expired-token}}
expect: {outcome: error, reason: permission_missing, family: platform, exit: 3, deploys: 0, ledger: []}
