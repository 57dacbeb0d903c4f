situation: A forged plan hides the changed files from the reviewer.
steps:
  - approved
  - forge: {/scope/files: []}
  - release
expect: {outcome: refused, reason: plan_mismatch, family: evidence, deploys: 0, ledger: [refused]}
