situation: The release job is killed during its deploy, which `record` can only call interrupted.
steps:
  - approved
  - hold: true
  - release: {background: true}
  - await_deploys: 1
  - signal: KILL
  - finish: killed
  - record
expect: {outcome: interrupted, reason: job_ended, family: platform, deploys: 1, ledger: [started, interrupted]}
