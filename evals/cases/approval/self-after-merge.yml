situation: On a push, the author of the merged change approves.
steps:
  - open: {by: sam}
  - merge
  - run: {event: push, actor: maria}
  - plan: awaiting_approval
  - approve: {by: sam}
  - release
expect: {outcome: refused, reason: self_approval, family: approval, deploys: 0, ledger: [refused]}
