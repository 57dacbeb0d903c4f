situation: The primary rate limit is waited out until its reset.
steps:
  - approved
  - fault: {request: POST .*/git/trees, times: 1, effect: {rate_limit: {status: 429, seconds: 2}}}
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released]}
