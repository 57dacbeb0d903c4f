situation: The plan of a push is forged to be a restore of what is live, which has nothing to release.
steps:
  - ship
  - merge
  - commit
  - run: {event: push}
  - plan: awaiting_approval
  - forge: {/outcome: nothing_to_release, /intent: {kind: restore, digest: "", receipt: ""}}
  - record
expect:
  outcome: refused
  reason: plan_mismatch
  family: evidence
  says: did not ask for its restore
  deploys: 1
  ledger: [started, released]
