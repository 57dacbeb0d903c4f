situation: A deploy step hands a shell a string.
config: {environments: {sandbox: {deploy: [{argv: [sh, -c, ./deploy.sh]}]}}}
steps: [plan]
expect: {outcome: error, reason: config_invalid, family: policy, exit: 2, says: script, deploys: 0, ledger: []}
