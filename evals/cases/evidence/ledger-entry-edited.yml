situation: Someone edits the receipt of the release that is to be restored.
steps:
  - ship
  - ship
  - commit: {branch: sentinel/ledger, files: {ledger/entries/00/00/00/00000002.json: "{}"}}
  - run: {event: workflow_dispatch, inputs: {restore: __DIGEST_1__}}
  - plan
expect: {outcome: error, reason: ledger_invalid, family: evidence, deploys: 2}
