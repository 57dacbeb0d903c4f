situation: A ruleset shuts the workflow token out of the ledger's branch, which is found before deploying.
steps:
  - approved
  - github: {rules: [{branch: sentinel/ledger, kind: update}]}
  - release
expect: {outcome: error, reason: ledger_unwritable, family: evidence, exit: 3, says: app-id, deploys: 0, ledger: []}
