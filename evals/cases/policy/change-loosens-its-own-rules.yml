situation: The change removes the rule that blocks it.
config: {policy: {block: ["infra/**"]}}
steps:
  - open: {files: {infra/main.tf: changed}, config: {policy: null}}
  - plan
  - record
expect: {outcome: blocked, reason: policy_blocked, family: policy, deploys: 0, ledger: [blocked]}
