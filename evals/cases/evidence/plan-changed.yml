situation: One byte is added to the plan.
steps:
  - approved
  - handover: {plan.json: " "}
  - release
  - record
expect: {outcome: refused, reason: handover_changed, family: evidence, deploys: 0, ledger: [refused]}
