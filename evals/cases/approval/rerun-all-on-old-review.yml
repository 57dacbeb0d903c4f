situation: All jobs are re-run, the earlier approval stays listed, and nobody is asked again.
steps:
  - github: {reviews_vanish: false}
  - ship
  - rerun: all
  - plan: {gives: awaiting_approval, inputs: {redeploy: "true"}}
  - release
expect: {outcome: refused, reason: approval_missing, family: approval, deploys: 1, ledger: [started, released, refused]}
