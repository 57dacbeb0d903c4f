situation: A runner variable is wrong.
steps:
  - plan: {env: {GITHUB_RUN_ID: many}}
expect: {outcome: error, reason: usage_invalid, family: platform, exit: 2, says: GITHUB_RUN_ID, deploys: 0, ledger: []}
