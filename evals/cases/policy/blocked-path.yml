situation: The change touches a path that the policy blocks.
config: {policy: {block: ["infra/**"]}}
steps:
  - open: {files: {infra/main.tf: changed}}
  - plan
  - record
expect:
  outcome: blocked
  reason: policy_blocked
  family: policy
  deploys: 0
  ledger: [blocked]
  comment: infra/main.tf
