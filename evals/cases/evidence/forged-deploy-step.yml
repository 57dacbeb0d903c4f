situation: The plan job forges a plan and its digest, with a step that the default branch does not define.
steps:
  - approved
  - forge: {/target/deploy/0/action/run/step/argv: [touch, planted]}
  - release
  - record
expect: {outcome: refused, reason: plan_mismatch, family: evidence, deploys: 0, ledger: [refused]}
