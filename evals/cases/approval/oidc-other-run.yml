situation: The OIDC token names another run.
steps:
  - approved
  - github: {oidc: {claims: {run_id: "1"}}}
  - release
expect: {outcome: refused, reason: oidc_mismatch, family: approval, deploys: 0, ledger: [refused]}
