situation: A hotfix is released and merged while an older pull request waits for its review.
steps:
  - open: {files: {app/feature.html: new}}
  - plan: awaiting_approval
  - ship: {files: {app/hotfix.html: fixed}}
  - merge: {how: squash}
  - use: 1
  - approve
  - release
expect:
  outcome: refused
  reason: plan_outdated
  family: approval
  deploys: 1
  ledger: [started, released, refused]
  live: {sandbox/hotfix.html: fixed}
