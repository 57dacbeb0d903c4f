situation: Dependabot's token was left read-only, so the report is only in the job's summary.
steps:
  - open: {by: "dependabot[bot]"}
  - plan: {permissions: {checks: read, pull-requests: read}}
  - record: {permissions: {checks: read, contents: read, pull-requests: read}}
expect: {outcome: checked, deploys: 0, ledger: [], comments: 0, conclusions: []}
