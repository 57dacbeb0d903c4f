situation: The ledger lives in a folder of the default branch, and the change writes there.
config: {ledger: {branch: main, path: ledger}}
steps:
  - open: {files: {ledger/head.json: "{}"}}
  - plan
expect: {outcome: blocked, reason: policy_blocked, family: policy, deploys: 0, ledger: []}
