situation: The first release does not report its commit, and there is nothing to go back to.
steps:
  - open: {files: {app/after-deploy.sh: rm $site/version}}
  - approved
  - release
  - record
expect: {outcome: failed, reason: identity_failed, family: verification, deploys: 1, ledger: [started, failed]}
