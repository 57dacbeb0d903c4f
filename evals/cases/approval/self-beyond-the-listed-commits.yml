situation: The approver wrote a commit past the 250 that GitHub lists for a pull request.
steps:
  - push: {times: 255}
  - push: {by: sam}
  - push
  - run
  - plan: awaiting_approval
  - approve: {by: sam}
  - release
expect: {outcome: refused, reason: self_approval, family: approval, deploys: 0, ledger: [refused]}
