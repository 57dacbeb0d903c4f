situation: The plan shows the reviewer another reason than the release job was given.
config: {environments: {sandbox: {freeze: [{from: 2020-01-01, until: 2999-01-01, reason: Stocktaking, overridable: true}]}}}
steps:
  - run: {event: workflow_dispatch, event_inputs: {note: Trust me}}
  - plan: {gives: awaiting_approval, inputs: {override: Trust me}}
  - approve
  - release: {inputs: {override: A change of colour}}
expect: {outcome: refused, reason: plan_mismatch, family: evidence, deploys: 0, ledger: [refused]}
