situation: The base branch carries a configuration without the rule, but the default branch's counts.
config: {release_from: [main, next], policy: {block: ["infra/**"]}}
steps:
  - commit: {branch: next, config: {policy: null}}
  - open: {files: {infra/main.tf: changed}, pull: {base: next}}
  - plan
  - record
expect: {outcome: blocked, reason: policy_blocked, family: policy, deploys: 0, ledger: [blocked]}
