situation: The workflow points `config` at a file that only the pull request has.
steps:
  - open:
      files:
        mine.yml: "{version: 1, environments: {sandbox: {deploy: [{argv: [./deploy.sh]}]}}}"
        app/index.html: new
  - plan: {inputs: {config: mine.yml}}
expect: {outcome: error, reason: config_missing, family: policy, exit: 2, says: mine.yml, deploys: 0, ledger: []}
