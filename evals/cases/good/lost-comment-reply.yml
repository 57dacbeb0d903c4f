situation: The reply to a new comment is lost, and it is looked up and not posted twice.
steps:
  - fault: {request: POST .*/comments, times: 1, effect: lose_reply}
  - approved
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released], comments: 1}
