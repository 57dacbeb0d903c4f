situation: The plan of a run by hand overrides a freeze, and nobody typed that reason into its form.
config: {environments: {sandbox: {freeze: [{from: 2020-01-01, until: 2999-01-01, reason: Stocktaking, overridable: true}]}}}
steps:
  - run: {event: workflow_dispatch, event_inputs: {override: "", note: Do not trust me}}
  - plan: {gives: awaiting_approval, inputs: {override: Trust me}}
  - approve
  - release
expect: {outcome: refused, reason: plan_mismatch, family: evidence, deploys: 0, ledger: [refused]}
