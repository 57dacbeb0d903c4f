situation: The change removes the gate that it breaks, but the default branch's gates run.
steps:
  - open: {files: {app/index.html: broken}, config: {gates: null}}
  - plan
  - record
expect: {outcome: blocked, reason: gate_failed, family: gate, deploys: 0, ledger: [blocked]}
