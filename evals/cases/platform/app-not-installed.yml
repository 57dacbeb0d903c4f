situation: The App is not installed on the repository.
steps:
  - approved
  - github: {uninstall_app: true}
  - release: {app: true}
expect:
  outcome: error
  reason: permission_missing
  family: platform
  exit: 3
  says: not installed
  deploys: 0
  ledger: []
