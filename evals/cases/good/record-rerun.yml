situation: Only `record` is re-run. It repeats the verdict and writes nothing.
steps:
  - ship
  - record
  - rerun: record
  - record
expect: {outcome: released, deploys: 1, ledger: [started, released]}
