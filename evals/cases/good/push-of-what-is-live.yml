situation: The merge changes nothing that the ledger says is live.
steps:
  - ship
  - merge
  - run: {event: push}
  - plan
  - record
expect: {outcome: nothing_to_release, deploys: 1, ledger: [started, released]}
