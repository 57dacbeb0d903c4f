situation: The plan job seals its plan and cannot post the check. The receipt gives that cause.
steps:
  - plan: {permissions: {checks: read}}
  - record
expect:
  outcome: error
  reason: permission_missing
  family: platform
  exit: 3
  deploys: 0
  ledger: [error]
  receipt: {/failure/reason: permission_missing}
