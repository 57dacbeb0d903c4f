situation: With one environment, a job without an OIDC token may release.
steps:
  - approved
  - release: {permissions: {id-token: none}}
expect: {outcome: released, deploys: 1, ledger: [started, released], receipt: {/grant/oidc_claims: null}}
