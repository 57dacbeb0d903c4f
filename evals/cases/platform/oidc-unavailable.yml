situation: The OIDC service is down, which is not the same as having no token.
steps:
  - approved
  - fault: {request: id-token, effect: {status: 503}}
  - release
expect: {outcome: error, reason: github_unavailable, family: platform, exit: 3, deploys: 0, ledger: [error]}
