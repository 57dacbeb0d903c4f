situation: A push has nothing to release, and a pull request deploys before its verdict is given.
steps:
  - ship
  - merge
  - run: {event: push}
  - plan
  - ship
  - use: 2
  - record
expect: {outcome: nothing_to_release, deploys: 2, ledger: [started, released, started, released]}
