situation: An approved run presents the plan and digest of another pull request on the same commit.
steps:
  - plan: awaiting_approval
  - open: {same_head: true}
  - approved
  - release: {handover_of: 1, inputs: {digest: __DIGEST_1__}}
expect: {outcome: refused, reason: plan_foreign, family: evidence, deploys: 0, ledger: []}
