situation: The plan job fails on the configuration, and the verdict gives that cause without that job's annotations.
config: {surprise: true}
steps:
  - plan
  - fault: {request: /annotations, effect: {status: 404}}
  - record
expect: {outcome: error, reason: config_invalid, family: policy, exit: 2, deploys: 0, ledger: []}
