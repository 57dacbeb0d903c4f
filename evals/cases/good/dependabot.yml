situation: Dependabot's run has no secrets, and its token has the workflow's permissions.
steps:
  - open: {by: "dependabot[bot]"}
  - plan
  - record
expect: {outcome: checked, deploys: 0, ledger: [], comments: 1, conclusions: [neutral]}
