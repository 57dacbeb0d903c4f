situation: The plan names someone else as the pull request's author, and the ledger would repeat that.
steps:
  - plan: awaiting_approval
  - forge: {/author: carol}
  - approve
  - release
expect:
  outcome: refused
  reason: plan_foreign
  family: evidence
  deploys: 0
  ledger: [refused]
  receipt: {/author: alice, /unused_approvals/0/user/login: rita}
