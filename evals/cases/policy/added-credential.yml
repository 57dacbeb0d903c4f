situation: The change adds a token, which no output may repeat.
steps:
  - open: {files: {app/settings.py: "token = '__CREDENTIAL__'"}}
  - plan
  - record
expect:
  outcome: blocked
  reason: policy_blocked
  family: policy
  deploys: 0
  ledger: [blocked]
  receipt: {/plan/findings/0/rule: added_credential}
