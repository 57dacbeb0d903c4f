situation: A fork's change is blocked, and its read-only `record` job still gives the verdict.
config: {policy: {block: ["infra/**"]}}
steps:
  - open: {files: {infra/main.tf: changed}, pull: {fork: true, author: stranger}}
  - plan
  - record
expect: {outcome: blocked, reason: policy_blocked, family: policy, deploys: 0, ledger: [], comments: 0}
