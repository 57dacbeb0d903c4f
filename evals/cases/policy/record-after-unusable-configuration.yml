situation: The configuration cannot work where the plan job runs, which only that job can tell. The verdict repeats it.
steps:
  - plan: {env: {SENTINEL_RUNTIME: container}}
  - record
expect: {outcome: error, reason: config_invalid, family: policy, exit: 2, deploys: 0, ledger: []}
