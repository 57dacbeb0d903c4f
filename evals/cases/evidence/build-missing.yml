situation: The handover lacks the built files.
steps:
  - approved
  - handover: {build-site.tar: null}
  - release
  - record
expect:
  outcome: refused
  reason: handover_missing
  family: evidence
  says: build-site.tar
  deploys: 0
  ledger: [refused]
