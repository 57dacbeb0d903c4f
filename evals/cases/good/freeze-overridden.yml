situation: A hotfix goes out during an overridable freeze. Only the plan job is given the reason.
config: {environments: {sandbox: {freeze: [{from: 2020-01-01, until: 2999-01-01, reason: Stocktaking, overridable: true}]}}}
steps:
  - run: {event: workflow_dispatch, event_inputs: {why: " Checkout is down "}}
  - plan: {gives: awaiting_approval, inputs: {override: "Checkout is down"}}
  - approve
  - release
  - record
expect:
  outcome: released
  deploys: 1
  ledger: [started, released]
  check: ["**This release overrides a freeze.** The reason given: Checkout is down", Stocktaking]
  receipt:
    /plan/verdict: REVIEW
    /plan/freeze_override:
      reason: Checkout is down
      freezes: ["from 2020-01-01 until 2999-01-01 (UTC): Stocktaking"]
