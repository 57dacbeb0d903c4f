situation: The pull request is merged during the wait.
steps: [approved, merge, release, record]
expect: {outcome: refused, reason: pull_request_closed, family: approval, deploys: 0, ledger: [refused]}
