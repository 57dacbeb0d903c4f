situation: GitHub refuses to compare a pull request into which its base was merged.
steps:
  - open
  - commit: {by: rita, files: {docs/a.md: a}}
  - update_branch: alice
  - commit: {by: rita, files: {docs/b.md: b}}
  - run
  - fault: {request: /compare/, effect: {diff_too_large: 422}}
  - approved
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released]}
