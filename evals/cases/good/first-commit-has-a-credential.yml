situation: A repository of one commit holds a test key, which the reviewer of its first release is shown.
files: {app/fixture.py: "token = '__CREDENTIAL__'"}
steps:
  - run: {event: push}
  - approved
  - release
  - record
expect:
  outcome: released
  deploys: 1
  ledger: [started, released]
  receipt: {/plan/findings/0/rule: added_credential, /plan/findings/0/verdict: REVIEW}
