situation: The OIDC token is signed with another key.
steps:
  - approved
  - github: {oidc: {bad_signature: true}}
  - release
expect: {outcome: refused, reason: oidc_invalid, family: approval, deploys: 0, ledger: [refused]}
