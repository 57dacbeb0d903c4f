situation: The files of the release to restore have expired.
steps:
  - ship
  - github: {expire_artifacts: true}
  - ship
  - run: {event: workflow_dispatch, inputs: {restore: __DIGEST_1__}}
  - plan
expect:
  outcome: blocked
  reason: earlier_build_unavailable
  family: deployment
  deploys: 2
  ledger: [started, released, started, released]
