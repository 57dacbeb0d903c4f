situation: GitHub gives up on every comparison, and the base loses the commit that was planned against.
steps:
  - open
  - commit: {files: {docs/a.md: a}}
  - fault: {request: /compare/, effect: {diff_too_large: 500}}
  - approved
  - rewind: main
  - release
expect: {outcome: refused, reason: base_changed, family: approval, deploys: 0, ledger: [refused]}
