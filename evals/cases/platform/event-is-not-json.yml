situation: The event file is cut short.
steps:
  - plan: {event: '{"pull_request": {'}
expect: {outcome: error, reason: event_invalid, family: platform, exit: 2, deploys: 0, ledger: []}
