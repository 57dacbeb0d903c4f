situation: The change deletes the script that the gate runs.
steps:
  - open: {files: {test.sh: null}}
  - plan
  - record
expect: {outcome: blocked, reason: gate_could_not_start, family: gate, deploys: 0, ledger: [blocked]}
