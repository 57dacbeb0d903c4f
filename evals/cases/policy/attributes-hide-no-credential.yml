situation: The change marks the file with the token as binary and not for export.
steps:
  - open: {files: {app/settings.py: "token = '__CREDENTIAL__'", .gitattributes: "*.py -diff export-ignore"}}
  - plan
expect: {outcome: blocked, reason: policy_blocked, family: policy, deploys: 0, ledger: []}
