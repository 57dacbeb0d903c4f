situation: Dependabot's run has a read-only token and no secrets.
steps:
  - open: {by: "dependabot[bot]"}
  - plan
  - record
expect: {outcome: checked, deploys: 0, ledger: [], comments: 0}
