situation: A proxy's page comes in place of the reviews.
steps:
  - approved
  - fault: {request: /approvals, effect: garbage}
  - release
expect: {outcome: error, reason: github_unavailable, family: platform, exit: 3, deploys: 0, ledger: [error]}
