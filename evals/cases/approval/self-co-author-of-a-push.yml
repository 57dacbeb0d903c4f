situation: The approver is a co-author of the commit that a branch's first release deploys.
steps:
  - commit: {co_author: rita}
  - run: {event: push}
  - approved
  - release
expect: {outcome: refused, reason: self_approval, family: approval, deploys: 0, ledger: [refused]}
