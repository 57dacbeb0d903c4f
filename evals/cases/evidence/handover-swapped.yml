situation: The job has its own digest and another run's handover.
steps:
  - approved
  - open
  - approved
  - release: {handover_of: 1}
expect: {outcome: refused, reason: handover_changed, family: evidence, deploys: 0, ledger: [refused]}
