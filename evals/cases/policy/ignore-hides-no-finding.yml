situation: The blocked path is also ignored.
config: {policy: {block: ["docs/legal/**"]}}
steps:
  - open: {files: {docs/legal/terms.md: changed}}
  - plan
  - record
expect: {outcome: blocked, reason: policy_blocked, family: policy, deploys: 0, ledger: [blocked]}
