situation: The workflow runs the release job for a draft.
steps:
  - open: {pull: {draft: true}}
  - plan: checked
  - approve
  - release
expect: {outcome: refused, reason: plan_not_releasable, family: evidence, deploys: 0, ledger: [refused]}
