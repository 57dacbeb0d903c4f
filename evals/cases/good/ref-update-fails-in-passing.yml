situation: GitHub fails once to create the ledger's branch and once to move it, without saying why.
steps:
  - approved
  - fault: {request: POST .*/git/refs, times: 1, effect: ref_update_failed}
  - fault: {request: PATCH .*/git/refs, times: 1, effect: ref_update_failed}
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released]}
