situation: The `environment` input names one that the configuration lacks.
steps:
  - plan: {inputs: {environment: sandbx}}
expect: {outcome: error, reason: usage_invalid, family: platform, exit: 2, says: sandbox, deploys: 0, ledger: []}
