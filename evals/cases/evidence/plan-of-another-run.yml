situation: A run presents the plan of another pull request on the same commit, which spoils nothing for that one.
steps:
  - approved
  - open: {same_head: true}
  - approved
  - release: {handover_of: 1, inputs: {digest: __DIGEST_1__}}
  - use: 1
  - release: released
  - record: released
expect: {outcome: refused, reason: plan_foreign, family: evidence, deploys: 1, ledger: [refused, started, released]}
