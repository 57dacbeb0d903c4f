situation: A fork's plan is forged to ask for approval.
steps:
  - open: {pull: {fork: true, author: stranger}}
  - plan: checked
  - forge: {/outcome: awaiting_approval, /check_only: null}
  - approve
  - release
expect: {outcome: refused, reason: plan_not_releasable, family: evidence, deploys: 0, ledger: []}
