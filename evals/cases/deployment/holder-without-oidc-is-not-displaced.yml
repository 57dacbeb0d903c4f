situation: A running holder that had no OIDC token to name its job keeps the lock too.
config: {environments: {sandbox: {lock_wait_seconds: 1}}}
steps:
  - approved
  - hold: true
  - release: {background: true, permissions: {id-token: none}}
  - await_deploys: 1
  - open
  - approved
  - release
  - hold: false
  - use: 1
  - finish: released
expect: {outcome: refused, reason: lock_timeout, family: deployment, deploys: 1, ledger: [started, refused, released]}
