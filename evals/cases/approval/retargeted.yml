situation: The pull request gets another base during the wait, though that one may release too.
config: {release_from: [main, next]}
steps:
  - commit: {branch: next, files: {app/next.html: next}}
  - approved
  - retarget: next
  - release
  - record
expect: {outcome: refused, reason: base_changed, family: approval, deploys: 0, ledger: [refused]}
