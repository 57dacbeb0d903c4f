situation: A forged plan says that a failure will not be rolled back.
steps:
  - ship
  - open
  - approved
  - forge: {/rollback: "off"}
  - release
expect: {outcome: refused, reason: plan_mismatch, family: evidence, deploys: 1, ledger: [started, released, refused]}
