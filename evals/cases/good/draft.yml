situation: A draft is checked and asks for no review.
steps:
  - open: {pull: {draft: true}}
  - plan
  - record
expect: {outcome: checked, deploys: 0, ledger: []}
