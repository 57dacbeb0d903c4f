situation: A fork's run has a read-only token, so the report goes to the summary only.
steps:
  - open: {pull: {fork: true, author: stranger}}
  - plan
  - record
expect: {outcome: checked, deploys: 0, ledger: [], comments: 0}
