situation: The run is cancelled, or expires, while it waits for its review.
steps:
  - plan: awaiting_approval
  - cancel
  - record
expect: {outcome: interrupted, reason: job_ended, family: platform, deploys: 0, ledger: [interrupted]}
