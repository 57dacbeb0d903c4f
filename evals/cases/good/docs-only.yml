situation: Only ignored paths change.
steps:
  - open: {files: {docs/guide.md: Read me.}}
  - plan
  - record
expect: {outcome: nothing_to_release, deploys: 0, ledger: []}
