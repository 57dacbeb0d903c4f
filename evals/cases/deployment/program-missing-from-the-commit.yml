situation: The change deletes the script that the deploy runs, which is found before anyone is asked to approve.
steps:
  - open: {files: {deploy.sh: null}}
  - plan
  - record
expect: {outcome: blocked, reason: deploy_cannot_run, family: deployment, deploys: 0, ledger: [blocked], comment: two pull requests}
