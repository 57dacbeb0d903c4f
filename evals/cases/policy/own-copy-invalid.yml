situation: The change misspells `gates`, which would stop every release once it was merged.
steps:
  - open: {files: {app/index.html: second}, config: {gates: null, gatse: {unit: {argv: [./test.sh]}}}}
  - plan
  - record
expect:
  outcome: blocked
  reason: config_invalid
  family: policy
  comment: did you mean `gates`?
  deploys: 0
  ledger: [blocked]
