situation: The rate limit resets in an hour. It comes as 403, and is no missing permission.
steps:
  - fault: {request: /repos/, effect: {rate_limit: {status: 403, seconds: 3600}}}
  - plan
expect: {outcome: error, reason: rate_limited, family: platform, exit: 3, deploys: 0, ledger: []}
