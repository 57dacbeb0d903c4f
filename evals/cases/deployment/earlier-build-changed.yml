situation: The build to roll back to no longer hashes to its receipt, which is found before the deploy.
steps:
  - ship
  - open
  - approved
  - use: 1
  - handover: {build-site.tar: " "}
  - use: 2
  - release
expect:
  outcome: refused
  reason: earlier_build_unavailable
  family: deployment
  deploys: 1
  ledger: [started, released, refused]
