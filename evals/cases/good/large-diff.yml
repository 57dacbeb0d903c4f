situation: GitHub gives up on every comparison, while the base moves on before and after the plan.
steps:
  - open
  - commit: {files: {docs/a.md: a}}
  - fault: {request: /compare/, effect: {diff_too_large: 500}}
  - approved
  - commit: {files: {docs/b.md: b}}
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released]}
