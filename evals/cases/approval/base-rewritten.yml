situation: The base branch loses the commit that the plan was made against.
steps:
  - commit: {files: {app/other.html: other}}
  - approved
  - rewind: main
  - release
expect: {outcome: refused, reason: base_changed, family: approval, deploys: 0, ledger: [refused]}
