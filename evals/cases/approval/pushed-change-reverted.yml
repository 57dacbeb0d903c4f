situation: A change is pushed to main and reverted, and then its run is approved.
steps:
  - run: {event: push}
  - approved
  - release: released
  - commit: {files: {app/feature.html: new}}
  - run: {event: push}
  - plan: awaiting_approval
  - commit: {files: {app/feature.html: null}}
  - approve
  - release
expect:
  outcome: refused
  reason: change_reverted
  family: approval
  deploys: 1
  ledger: [started, released, refused]
  live: {sandbox/feature.html: null}
