situation: The OIDC token is for another audience.
steps:
  - approved
  - github: {oidc: {claims: {aud: a-cloud}}}
  - release
expect: {outcome: refused, reason: oidc_invalid, family: approval, deploys: 0, ledger: [refused]}
