situation: Someone overwrites the ledger's head file.
steps:
  - ship
  - open
  - approved
  - commit: {branch: sentinel/ledger, files: {ledger/head.json: not JSON}}
  - release
expect: {outcome: error, reason: ledger_invalid, family: evidence, deploys: 1}
