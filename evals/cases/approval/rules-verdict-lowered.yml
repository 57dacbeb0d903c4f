situation: A plan keeps its finding, and says that its verdict is ALLOW.
config: {environments: {sandbox: {approval: {by: rules, approvers: [rita], allow_unprotected: true}}}}
steps:
  - open: {files: {app/tool: "#!/bin/sh"}}
  - plan: awaiting_approval
  - forge: {/verdict: ALLOW, /grant_route: rules_in_own_run}
  - release
expect:
  outcome: refused
  reason: approval_missing
  family: approval
  deploys: 0
  ledger: [refused]
  says: it has findings to review
