situation: The `step` input is misspelt.
steps:
  - plan: {inputs: {step: plann}}
expect: {outcome: error, reason: usage_invalid, family: platform, exit: 2, says: step, deploys: 0, ledger: []}
