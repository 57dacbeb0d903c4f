situation: Someone releases the default branch by hand.
steps:
  - run: {event: workflow_dispatch}
  - approved
  - release
  - record
expect: {outcome: released, deploys: 1, ledger: [started, released], live: {sandbox/index.html: first}}
