situation: The author of an earlier commit approves.
steps:
  - push: {by: sam, committer: alice}
  - push
  - run
  - plan: awaiting_approval
  - approve: {by: sam}
  - release
expect: {outcome: refused, reason: self_approval, family: approval, deploys: 0, ledger: [refused]}
