situation: The OIDC token names another attempt.
steps:
  - approved
  - github: {oidc: {claims: {run_attempt: "2"}}}
  - release
expect: {outcome: refused, reason: oidc_mismatch, family: approval, deploys: 0, ledger: [refused]}
