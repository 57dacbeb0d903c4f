situation: There are more commits than can be listed in any way, so any approver may be an author, and none is asked.
slow: true
steps:
  - push: {times: 5001}
  - run
  - plan
  - record
expect: {outcome: refused, reason: authors_unknown, family: approval, deploys: 0, ledger: [refused]}
