situation: GitHub applies the new check and answers 502, and it is looked up and not posted twice.
steps:
  - fault: {request: POST .*/check-runs, times: 1, effect: {status_after: 502}}
  - approved
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released], conclusions: [success]}
