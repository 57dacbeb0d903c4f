situation: The reply to the `started` entry is lost, and the look-up reads stale.
steps:
  - approved
  - fault: {request: /git/refs, times: 1, effect: lose_reply}
  - fault: {request: GET .*sentinel/ledger, skip: 1, times: 2, effect: stale}
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released]}
