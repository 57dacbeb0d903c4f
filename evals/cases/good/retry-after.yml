situation: A secondary rate limit, sent as 403, is waited out.
steps:
  - approved
  - fault: {request: /approvals, times: 1, effect: {retry_after: {status: 403, seconds: 2}}}
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released]}
