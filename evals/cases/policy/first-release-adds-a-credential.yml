situation: The commit that is a branch's first release adds a token, beside one that was there before.
steps:
  - commit: {files: {app/old.py: "token = '__CREDENTIAL__'"}}
  - commit: {files: {app/new.py: "token = '__CREDENTIAL__'"}}
  - run: {event: push}
  - plan
  - record
expect:
  outcome: blocked
  reason: policy_blocked
  family: policy
  deploys: 0
  ledger: [blocked]
  receipt:
    /plan/findings/0/path: app/new.py
    /plan/findings/0/verdict: BLOCK
    /plan/findings/1/path: app/old.py
    /plan/findings/1/verdict: REVIEW
