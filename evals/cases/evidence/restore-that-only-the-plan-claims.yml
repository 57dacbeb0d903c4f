situation: A run that was started by hand has a change to release, and only its plan says that it restores what is live.
steps:
  - run: {event: push}
  - approved
  - release: released
  - commit
  - run: {event: workflow_dispatch}
  - plan: {gives: nothing_to_release, inputs: {restore: __DIGEST_1__}}
  - record
expect:
  outcome: refused
  reason: plan_mismatch
  family: evidence
  says: did not ask for its restore
  deploys: 1
  ledger: [started, released]
