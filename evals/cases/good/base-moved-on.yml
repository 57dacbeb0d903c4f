situation: The base branch moves on during the wait, which voids nothing.
steps:
  - approved
  - commit: {files: {app/other.html: other}}
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released], live: {sandbox/other.html: null}}
