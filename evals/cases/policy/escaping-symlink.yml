situation: The change adds a symlink that leaves the tree.
steps:
  - open: {symlinks: {app/outside: ../../outside}}
  - plan
  - record
expect:
  outcome: blocked
  reason: policy_blocked
  family: policy
  deploys: 0
  ledger: [blocked]
  receipt: {/plan/findings/0/rule: escaping_symlink}
