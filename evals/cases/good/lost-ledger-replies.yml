situation: The reply to every move of the ledger's branch is lost.
steps:
  - approved
  - fault: {request: /git/refs, effect: lose_reply}
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released]}
