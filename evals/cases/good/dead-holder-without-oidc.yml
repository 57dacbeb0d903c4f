situation: The killed holder had no OIDC token to name its job, and is still found to have ended.
steps:
  - approved
  - fault: {request: /git/refs, times: 1, effect: kill_after}
  - release: {permissions: {id-token: none}, gives: killed}
  - open
  - approved
  - release
expect: {outcome: released, deploys: 1, ledger: [started, interrupted, started, released]}
