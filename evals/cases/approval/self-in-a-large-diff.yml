situation: GitHub gives up on the comparison, and the approver wrote a commit that is more than a page back.
steps:
  - push: {by: rita}
  - push: {times: 120}
  - run
  - fault: {request: /compare/, effect: {diff_too_large: 422}}
  - approved
  - release
expect: {outcome: refused, reason: self_approval, family: approval, deploys: 0, ledger: [refused]}
