situation: The OIDC token is from another issuer.
steps:
  - approved
  - github: {oidc: {claims: {iss: __SITE__}}}
  - release
expect: {outcome: refused, reason: oidc_invalid, family: approval, deploys: 0, ledger: [refused]}
