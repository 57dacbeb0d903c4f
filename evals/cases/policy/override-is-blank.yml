situation: The override input holds only spaces, as an untouched field may.
config: {environments: {sandbox: {freeze: [{from: 2020-01-01, until: 2999-01-01, reason: Stocktaking, overridable: true}]}}}
steps:
  - run: {event: workflow_dispatch, inputs: {override: "  "}}
  - plan
  - record
expect: {outcome: blocked, reason: frozen, family: policy, says: "a reason in the `override`", deploys: 0, ledger: [blocked]}
