situation: The workflow runs the release job though the plan was blocked.
steps:
  - open: {files: {app/index.html: broken}}
  - plan: blocked gate_failed
  - approve
  - release
expect: {outcome: refused, reason: plan_not_releasable, family: evidence, deploys: 0, ledger: [refused]}
