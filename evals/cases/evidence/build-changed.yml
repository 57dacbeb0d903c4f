situation: One byte is added to the built files.
steps:
  - approved
  - handover: {build-site.tar: " "}
  - release
  - record
expect: {outcome: refused, reason: handover_changed, family: evidence, deploys: 0, ledger: [refused]}
