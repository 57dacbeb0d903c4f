situation: The change is larger than the policy allows.
config: {policy: {max_files: 1}}
steps:
  - open: {files: {app/a: a, app/b: b}}
  - plan
  - record
expect: {outcome: blocked, reason: policy_blocked, family: policy, deploys: 0, ledger: [blocked]}
