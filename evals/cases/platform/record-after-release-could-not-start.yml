situation: The release job fails before it can write a receipt. The one that `record` writes gives that cause.
steps:
  - approved
  - release: {inputs: {github-token: ""}}
  - record
expect:
  outcome: error
  reason: usage_invalid
  family: platform
  exit: 2
  deploys: 0
  ledger: [error]
  receipt: {/failure/reason: usage_invalid}
