situation: The plan job dies before it gives a digest, and the verdict is no pass.
steps:
  - fault: {times: 1, effect: kill_before}
  - plan: killed
  - record
expect: {outcome: interrupted, reason: job_ended, family: platform, deploys: 0, ledger: []}
