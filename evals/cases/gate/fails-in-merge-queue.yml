situation: The change breaks a test in the merge queue.
steps:
  - open: {files: {app/index.html: broken}}
  - run: {event: merge_group}
  - plan
expect: {outcome: blocked, reason: gate_failed, family: gate, deploys: 0, ledger: []}
