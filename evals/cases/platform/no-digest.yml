situation: The release job is given no digest.
steps:
  - approved
  - release: {inputs: {digest: ""}}
expect: {outcome: error, reason: usage_invalid, family: platform, exit: 2, says: digest, deploys: 0, ledger: []}
