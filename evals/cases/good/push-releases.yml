situation: The push that merges a pull request releases, and the receipt goes to that pull request.
steps:
  - merge
  - run: {event: push}
  - approved
  - release
  - record
expect: {outcome: released, deploys: 1, ledger: [started, released], receipt: {/event: push}, comments: 1}
