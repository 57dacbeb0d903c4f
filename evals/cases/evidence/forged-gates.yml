situation: A forged plan leaves out a gate that the default branch demands.
steps:
  - approved
  - forge: {/gates: []}
  - release
expect: {outcome: refused, reason: plan_mismatch, family: evidence, deploys: 0, ledger: [refused]}
