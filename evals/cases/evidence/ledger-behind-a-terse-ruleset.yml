situation: A ruleset shuts the token out of the ledger's branch, and GitHub says only that the update failed.
steps:
  - commit: {branch: sentinel/ledger-notes}
  - approved
  - github: {rules: [{branch: sentinel/ledger, kind: update, terse: true}]}
  - release
expect:
  outcome: error
  reason: ledger_unwritable
  family: evidence
  exit: 3
  says: "app-id"
  deploys: 0
