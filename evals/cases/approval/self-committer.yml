situation: The committer of a commit approves.
steps:
  - open: {committer: sam}
  - plan: awaiting_approval
  - approve: {by: sam}
  - release
expect: {outcome: refused, reason: self_approval, family: approval, deploys: 0, ledger: [refused]}
