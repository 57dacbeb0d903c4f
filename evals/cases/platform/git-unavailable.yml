situation: Git's server is down, which is never an empty scope.
steps:
  - fault: {request: /info/refs, effect: {status: 500}}
  - plan
expect: {outcome: error, reason: git_failed, family: platform, exit: 3, deploys: 0, ledger: []}
