situation: The release job names no environment, so GitHub never held it back.
steps:
  - approved
  - release: {environment: none}
expect: {outcome: refused, reason: oidc_mismatch, family: approval, deploys: 0, ledger: [refused]}
