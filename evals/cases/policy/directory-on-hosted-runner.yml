situation: A `directory` deploy would go to a disk that is thrown away.
config: {environments: {sandbox: {deploy: [{directory: __TARGET__/site, from: dist}]}}}
steps:
  - plan: {env: {RUNNER_ENVIRONMENT: github-hosted}}
expect: {outcome: error, reason: config_invalid, family: policy, exit: 2, says: directory, deploys: 0, ledger: []}
