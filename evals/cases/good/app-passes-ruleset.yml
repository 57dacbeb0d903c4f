situation: A ruleset shuts the workflow token out of the ledger's branch, and an App may bypass it.
steps:
  - github: {rules: [{branch: sentinel/ledger, kind: update}]}
  - approved
  - release: {app: true}
  - record: {app: true}
expect: {outcome: released, deploys: 1, ledger: [started, released], comments: 1}
