situation: The OIDC token has expired.
steps:
  - approved
  - github: {oidc: {clock_offset_seconds: -3600}}
  - release
expect: {outcome: refused, reason: oidc_invalid, family: approval, deploys: 0, ledger: [refused]}
