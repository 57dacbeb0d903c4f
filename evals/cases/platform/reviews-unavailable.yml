situation: The reviews cannot be had, which is no approval.
steps:
  - approved
  - fault: {request: /approvals, effect: {status: 502}}
  - release
expect: {outcome: error, reason: github_unavailable, family: platform, exit: 3, says: "502", deploys: 0, ledger: [error]}
