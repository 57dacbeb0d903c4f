situation: A draft's old run reaches its verdict after the pull request was marked ready for review.
steps:
  - open: {pull: {draft: true}}
  - plan: checked
  - ready
  - record
expect: {outcome: refused, reason: no_longer_draft, family: approval, deploys: 0, ledger: []}
