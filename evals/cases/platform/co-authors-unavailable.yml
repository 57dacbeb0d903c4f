situation: GitHub does not say whose a co-author's address is, so nothing is deployed.
steps:
  - open: {by: "copilot[bot]", co_author: r.ortiz@example.com}
  - approved
  - fault: {request: /graphql, effect: garbage}
  - release
expect: {outcome: error, reason: github_unavailable, family: platform, exit: 3, deploys: 0, ledger: [error]}
