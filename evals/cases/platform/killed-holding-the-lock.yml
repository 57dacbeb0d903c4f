situation: The release job dies just after its `started` entry, which `record` closes.
steps:
  - approved
  - fault: {request: /git/refs, times: 1, effect: kill_after}
  - release: killed
  - record
expect: {outcome: interrupted, reason: job_ended, family: platform, deploys: 0, ledger: [started, interrupted]}
