situation: The merge queue's commit is checked, so that the required verdict is reported.
steps:
  - run: {event: merge_group}
  - plan
  - record
expect: {outcome: checked, deploys: 0, ledger: []}
