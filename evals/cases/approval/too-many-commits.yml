situation: There are more commits than can be listed in any way, so the approver may be an author.
slow: true
steps:
  - push: {times: 5001}
  - run
  - approved
  - release
expect: {outcome: refused, reason: authors_unknown, family: approval, deploys: 0, ledger: [refused]}
