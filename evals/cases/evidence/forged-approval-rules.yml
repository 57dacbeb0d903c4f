situation: A forged plan allows its author to approve.
steps:
  - plan: awaiting_approval
  - forge: {/target/approval/allow_self: true}
  - approve: {by: alice}
  - release
expect: {outcome: refused, reason: plan_mismatch, family: evidence, deploys: 0, ledger: [refused]}
