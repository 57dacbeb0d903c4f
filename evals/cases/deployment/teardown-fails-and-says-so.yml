situation: After a failed teardown, the pull request's comment no longer says that the preview is released.
previews: true
steps:
  - ship
  - close
  - target: {stuck: "1"}
  - run: {event: closed}
  - teardown
expect:
  outcome: failed
  reason: teardown_failed
  family: deployment
  comment: preview in `sandbox` could not be torn down
  deploys: 1
  ledger: [started, released, started, failed]
