situation: GitHub gives up on the diff of the commit that a branch's first release deploys.
steps:
  - run: {event: push}
  - fault: {request: '/commits/[0-9a-f]+\?', effect: {diff_too_large: 500}}
  - approved
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released]}
