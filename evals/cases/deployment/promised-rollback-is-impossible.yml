situation: A plan promises a rollback, and nothing is live that it could go back to.
steps:
  - open
  - approved
  - forge: {/rollback: previous}
  - release
expect: {outcome: refused, reason: rollback_unavailable, family: deployment, deploys: 0, ledger: [refused]}
