situation: A token from before a branch's first release is shown to the reviewer, and masked where a gate prints it.
config: {gates: {show: {argv: [cat, app/old.py]}}}
steps:
  - commit: {files: {app/old.py: "token = '__CREDENTIAL__'"}}
  - commit: {files: {app/index.html: newer}}
  - run: {event: push}
  - approved
  - release
  - record
expect:
  outcome: released
  deploys: 1
  ledger: [started, released]
  receipt: {/plan/findings/0/rule: added_credential, /plan/findings/0/verdict: REVIEW}
