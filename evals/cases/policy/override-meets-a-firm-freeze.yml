situation: Two freezes overlap, and only one is overridable.
config:
  environments:
    sandbox:
      freeze:
        - {from: 2020-01-01, until: 2999-01-01, reason: Stocktaking, overridable: true}
        - {from: Mon, until: Sun, reason: The audit}
steps:
  - run: {event: workflow_dispatch, inputs: {override: Checkout is down}}
  - plan
  - record
expect:
  outcome: blocked
  reason: frozen
  family: policy
  says: The audit. This freeze cannot be overridden
  deploys: 0
  ledger: [blocked]
