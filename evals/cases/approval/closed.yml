situation: The pull request is closed during the wait.
steps: [approved, close, release, record]
expect: {outcome: refused, reason: pull_request_closed, family: approval, deploys: 0, ledger: [refused]}
