situation: The handover artifact has expired.
steps:
  - approved
  - github: {expire_artifacts: true}
  - release
  - record
expect: {outcome: refused, reason: handover_missing, family: evidence, deploys: 0, ledger: [refused]}
