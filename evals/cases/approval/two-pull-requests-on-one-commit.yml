situation: Two pull requests share a commit, and only the first is approved.
steps:
  - approved
  - open: {same_head: true}
  - plan: awaiting_approval
  - release
expect:
  outcome: refused
  reason: approval_missing
  family: approval
  deploys: 0
  ledger: [refused]
  receipt: {/pull_request: 2}
