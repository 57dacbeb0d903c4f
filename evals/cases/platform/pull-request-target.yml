situation: The workflow runs on `pull_request_target`, which would put a fork's code beside a token that can write.
steps:
  - plan: {env: {GITHUB_EVENT_NAME: pull_request_target}}
expect:
  outcome: error
  reason: event_invalid
  family: platform
  exit: 2
  says: pull_request_target
  deploys: 0
  ledger: []
