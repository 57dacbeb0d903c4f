situation: A pull request has more commits than GitHub lists for it, and the authors are had another way.
steps:
  - push: {times: 260}
  - run
  - approved
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released]}
