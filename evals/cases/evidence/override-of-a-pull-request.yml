situation: The plan of a pull request overrides a freeze, and the release job was given no reason.
config: {environments: {sandbox: {freeze: [{from: 2020-01-01, until: 2999-01-01, reason: Stocktaking, overridable: true}]}}}
steps:
  - open
  - plan: {gives: awaiting_approval, inputs: {override: Trust me}}
  - approve
  - release
expect: {outcome: refused, reason: plan_mismatch, family: evidence, deploys: 0, ledger: [refused]}
