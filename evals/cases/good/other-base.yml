situation: The base branch is outside `release_from`.
steps:
  - commit: {branch: next}
  - open: {pull: {base: next}}
  - plan
  - record
expect: {outcome: checked, deploys: 0, ledger: []}
