situation: The release before the last is restored during a freeze.
steps:
  - ship
  - ship
  - commit: {config: {environments: {sandbox: {freeze: [{from: 2020-01-01, until: 2999-01-01, reason: Stocktaking}]}}}}
  - run: {event: workflow_dispatch, inputs: {restore: __SHORT_DIGEST_1__}}
  - approved
  - release
  - record
expect:
  outcome: released
  deploys: 3
  ledger: [started, released, started, released, started, released]
  live: {sandbox/index.html: change 1}
  receipt: {/plan/intent/kind: restore}
