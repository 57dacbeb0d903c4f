situation: GitHub asks the release job to wait an hour for the reviews.
steps:
  - approved
  - fault: {request: /approvals, effect: {retry_after: {status: 429, seconds: 3600}}}
  - release
expect: {outcome: error, reason: rate_limited, family: platform, exit: 3, deploys: 0, ledger: [error]}
