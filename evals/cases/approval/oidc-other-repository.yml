situation: The OIDC token names another repository.
steps:
  - approved
  - github: {oidc: {claims: {repository: acme/other}}}
  - release
expect: {outcome: refused, reason: oidc_mismatch, family: approval, deploys: 0, ledger: [refused]}
