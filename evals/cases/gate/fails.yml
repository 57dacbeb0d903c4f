situation: The change breaks a test.
steps:
  - open: {files: {app/index.html: broken}}
  - plan
  - record
expect:
  outcome: blocked
  reason: gate_failed
  family: gate
  says: "app/index.html:broken"
  deploys: 0
  ledger: [blocked]
  comment: unit
