situation: A forged plan names another commit than the run's.
steps:
  - approved
  - forge: {/commit: "1111111111111111111111111111111111111111"}
  - release
expect: {outcome: refused, reason: plan_foreign, family: evidence, deploys: 0, ledger: [refused]}
